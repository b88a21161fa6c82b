package io.shardgate.proxy.statement.ddl;

import io.shardgate.proxy.cluster.ControlPlane;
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

/** Has MySQL expand CREATE TABLE .. LIKE or .. SELECT into a full definition, for shards that lack the source. */
public final class DerivedDefinition {
    private final StatementContext context;
    private final TableName table;
    private final String definition;
    /** The utf8mb3 warnings of the client's own text. The expanded definition would raise others, which are dropped. */
    private final Diagnostics deprecations;

    private DerivedDefinition(
            StatementContext context,
            ControlPlane control,
            TableName table,
            ShardConnection connection,
            SqlTemplate dryRun) {
        this.context = context;
        this.table = table;
        try (ScratchTable scratch = control.scratchTable(connection.shard())) {
            deprecations =
                    DryRun.run(context, connection, dryRun, table).without(warning -> !warning.deprecatesUtf8mb3());
            definition = scratch.definitionAs(table.name());
        }
    }

    /** Expands CREATE TABLE .. LIKE. Implicitly commits any transaction on the connection. */
    public static DerivedDefinition like(
            StatementContext context,
            ControlPlane control,
            TableName table,
            ShardConnection connection,
            TableName model) {
        return new DerivedDefinition(
                context,
                control,
                table,
                connection,
                SqlTemplate.of("CREATE TABLE " + DdlPlanner.SCRATCH + " LIKE " + SqlTemplate.quote(model.name())));
    }

    /** Expands CREATE TABLE .. SELECT. Implicitly commits any transaction on the connection. */
    public static DerivedDefinition ofQuery(
            StatementContext context, ControlPlane control, TableFromQuery plan, ShardConnection connection) {
        return new DerivedDefinition(context, control, plan.table().table().name(), connection, plan.dryRun());
    }

    /** Passes {@code runner} a plain CREATE TABLE with the expanded definition, in place of the client's statement. */
    public OkPacket create(ResultStream answer, Function<StatementContext, OkPacket> runner) {
        String head = context.tokens().is(2, "IF") ? "CREATE TABLE IF NOT EXISTS " : "CREATE TABLE ";
        ResultStream derived = ResultStream.discarding();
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
