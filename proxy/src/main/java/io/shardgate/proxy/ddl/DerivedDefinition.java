package io.shardgate.proxy.ddl;

import io.shardgate.proxy.control.ScratchTable;
import io.shardgate.proxy.execution.Answer;
import io.shardgate.proxy.execution.Execution;
import io.shardgate.proxy.protocol.OkPacket;
import io.shardgate.proxy.shard.Lease;
import io.shardgate.proxy.state.Diagnostics;
import io.shardgate.proxy.state.Warning;
import io.shardgate.routing.ddl.DdlPlanner;
import io.shardgate.routing.ddl.TableFromQuery;
import io.shardgate.routing.splice.SqlTemplate;
import io.shardgate.vschema.TableName;
import java.util.function.Function;

/** The definition that MySQL derives from LIKE or from a query, for shards that can't see what it is derived from. */
public final class DerivedDefinition {
    private final Execution execution;
    private final TableName table;
    private final String definition;
    /** Those of the client's own text. The definition names character sets that the client did not. */
    private final Diagnostics deprecations;

    private DerivedDefinition(Execution execution, TableName table, Lease lease, SqlTemplate rehearsal) {
        this.execution = execution;
        this.table = table;
        try (ScratchTable scratch = execution.services().control().scratchTable(lease.shard())) {
            deprecations =
                    Rehearsal.run(execution, lease, rehearsal, table).without(warning -> !warning.deprecatesUtf8mb3());
            definition = scratch.definitionAs(table.name());
        }
    }

    /** Commits whatever transaction the connection has. */
    public static DerivedDefinition like(Execution execution, TableName table, Lease lease, TableName model) {
        return new DerivedDefinition(
                execution,
                table,
                lease,
                SqlTemplate.of("CREATE TABLE " + DdlPlanner.SCRATCH + " LIKE " + SqlTemplate.quote(model.name())));
    }

    /** Commits whatever transaction the connection has. */
    public static DerivedDefinition ofQuery(Execution execution, TableFromQuery plan, Lease lease) {
        return new DerivedDefinition(execution, plan.table().table().name(), lease, plan.rehearsal());
    }

    /** Gives the runner a plain CREATE TABLE in place of the client's. */
    public OkPacket create(Answer answer, Function<Execution, OkPacket> runner) {
        String head = execution.tokens().is(2, "IF") ? "CREATE TABLE IF NOT EXISTS " : "CREATE TABLE ";
        Answer derived = new Answer(null, null);
        OkPacket end = OwnStatements.run(
                execution,
                execution.keyspace(table.keyspace()),
                head + SqlTemplate.quote(table.name()) + definition,
                derived,
                runner);
        answer.raise(deprecations.plus(derived.diagnostics().without(Warning::deprecatesUtf8mb3)));
        return end;
    }
}
