package io.shardgate.proxy.execution;

import io.shardgate.proxy.cluster.schema.ReadOnlyCheck;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.AccessedTables;
import io.shardgate.routing.plan.Effects;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.TableName;

/** A stored function may write wherever it is called, and no reply tells whether it has. */
public final class StoredCode {
    private StoredCode() {}

    /** Before the statement runs: makes its functions' writes part of the transaction, or refuses them. */
    public static void admit(Planning.Planned planned) {
        StatementContext context = planned.context();
        Services services = context.services();

        for (AccessedTables.Routine routine : planned.routed().accessed().routines()) {
            Shard shard = routine instanceof AccessedTables.Routine.View(TableName view) && planned.shard() == null
                    ? context.keyspace(view.keyspace()).shards().getFirst()
                    : planned.shard();
            if (shard == null) {
                // Stored functions are refused across shards, so this function is loadable or misspelt.
                continue;
            }
            try {
                context.open(shard, Effects.Access.WRITE).assumeWrite();
            } catch (SqlError e) {
                // A shard's transaction is never READ ONLY, so it would not stop the function itself.
                if (!e.is(ErrorCode.READ_ONLY_TRANSACTION)
                        || ReadOnlyCheck.writes(
                                routine,
                                shard,
                                services.config().topology(),
                                services.control().pools())) {
                    throw e;
                }
            }
        }
    }
}
