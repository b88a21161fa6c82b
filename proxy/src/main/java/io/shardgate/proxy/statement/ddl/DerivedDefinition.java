package io.shardgate.proxy.statement.ddl;

import io.shardgate.proxy.cluster.schema.ScratchTable;
import io.shardgate.proxy.execution.ResultStream;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.session.state.Diagnostics;
import io.shardgate.proxy.session.state.Warning;
import io.shardgate.routing.planner.ddl.DdlPlanner;
import io.shardgate.routing.planner.ddl.TableFromQuery;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.vschema.TableName;
import java.util.function.Function;

/** The definition that MySQL derives from LIKE or from a query, for shards that can't see what it is derived from. */
public final class DerivedDefinition {
    private final StatementContext context;
    private final TableName table;
    private final String definition;
    /** Those of the client's own text. The definition names character sets that the client did not. */
    private final Diagnostics deprecations;

    private DerivedDefinition(
            StatementContext context, TableName table, ShardConnection connection, SqlTemplate rehearsal) {
        this.context = context;
        this.table = table;
        try (ScratchTable scratch = context.services().control().scratchTable(connection.shard())) {
            deprecations =
                    DryRun.run(context, connection, rehearsal, table).without(warning -> !warning.deprecatesUtf8mb3());
            definition = scratch.definitionAs(table.name());
        }
    }

    /** Commits whatever transaction the connection has. */
    public static DerivedDefinition like(
            StatementContext context, TableName table, ShardConnection connection, TableName model) {
        return new DerivedDefinition(
                context,
                table,
                connection,
                SqlTemplate.of("CREATE TABLE " + DdlPlanner.SCRATCH + " LIKE " + SqlTemplate.quote(model.name())));
    }

    /** Commits whatever transaction the connection has. */
    public static DerivedDefinition ofQuery(StatementContext context, TableFromQuery plan, ShardConnection connection) {
        return new DerivedDefinition(context, plan.table().table().name(), connection, plan.rehearsal());
    }

    /** Gives the runner a plain CREATE TABLE in place of the client's. */
    public OkPacket create(ResultStream answer, Function<StatementContext, OkPacket> runner) {
        String head = context.tokens().is(2, "IF") ? "CREATE TABLE IF NOT EXISTS " : "CREATE TABLE ";
        ResultStream derived = new ResultStream(null, null);
        OkPacket end = OwnStatements.run(
                context,
                context.keyspace(table.keyspace()),
                head + SqlTemplate.quote(table.name()) + definition,
                derived,
                runner);
        answer.raise(deprecations.plus(derived.diagnostics().without(Warning::deprecatesUtf8mb3)));
        return end;
    }
}
