package io.shardgate.proxy.execution;

import io.shardgate.proxy.cluster.schema.ReadOnlyCheck;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.AccessedTables;
import io.shardgate.routing.plan.Effects;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.TableName;
import java.util.HashSet;
import java.util.Set;

/** A stored function may write wherever it is called, and no reply tells whether it has. */
public final class StoredCode {
    private StoredCode() {}

    /** Makes the functions' writes part of the transaction, or refuses them. Returns the shards that they may write. */
    public static Set<Shard> admit(Planning.Planned planned) {
        StatementContext context = planned.context();
        Services services = context.services();
        Set<Shard> written = new HashSet<>();

        for (AccessedTables.Routine routine : planned.routed().accessed().routines()) {
            Shard shard = routine instanceof AccessedTables.Routine.View(TableName view) && planned.shard() == null
                    ? context.keyspace(view.keyspace()).shards().getFirst()
                    : planned.shard();
            if (shard == null) {
                // Stored functions are refused across shards, so this function is loadable or misspelt.
                continue;
            }
            try {
                boolean reads = planned.routed().effects().access() != Effects.Access.WRITE;
                context.transactions().openForStoredCode(shard, reads).assumeWrite();
                written.add(shard);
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
        return written;
    }
}
