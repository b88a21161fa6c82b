package io.shardgate.proxy.statement.ddl;

import io.shardgate.proxy.cluster.ControlPlane;
import io.shardgate.proxy.cluster.schema.ScratchTable;
import io.shardgate.proxy.config.Topology;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.mysql.protocol.ServerError;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.session.state.Diagnostics;
import io.shardgate.routing.planner.ddl.Ddl;
import io.shardgate.routing.planner.ddl.DdlPlan;
import io.shardgate.routing.planner.ddl.DdlPlanner;
import io.shardgate.routing.planner.ddl.TableChange;
import io.shardgate.routing.semantics.binding.StoredTable;
import io.shardgate.routing.semantics.catalog.TableSchema;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.Table;
import io.shardgate.vschema.TableName;
import java.util.Optional;

/** Runs CREATE or ALTER TABLE on an empty scratch table, to learn the resulting definition from MySQL. */
final class DryRun {
    private DryRun() {}

    /** Empty if the DDL has no dry run, or if its target is a view, already exists (CREATE) or is missing (ALTER). */
    static Optional<TableChange> of(
            StatementContext context, ControlPlane control, Ddl ddl, DdlPlan plan, Shard shard) {
        SqlTemplate sql = plan.dryRun();
        if (sql == null) {
            return Optional.empty();
        }
        Table table = plan.targets().getFirst();
        TableSchema before = control.schema().readFrom(shard, table.name());
        if (ddl.kind() == Ddl.Kind.CREATE_TABLE ? before != null : before == null || before.isView()) {
            return Optional.empty();
        }
        ShardConnection connection = context.borrow(shard);
        try (ScratchTable scratch = control.scratchTable(shard)) {
            if (before != null) {
                scratch.copy(table.name().name());
            }
            run(context, connection, sql, table.name());
            return Optional.of(new TableChange(
                    before == null ? null : new StoredTable(plan.keyspace(), table, before),
                    new StoredTable(plan.keyspace(), table, scratch.read(table.name())),
                    ddl.columnMoves()));
        }
    }

    /** Runs DDL on the scratch table and returns its warnings. Errors are reworded to name the real table. */
    static Diagnostics run(StatementContext context, ShardConnection connection, SqlTemplate sql, TableName table) {
        connection.use(context.session().settings().with("foreign_key_checks", "0"));
        connection.send(
                context.tokens().parameterCount() == 0
                        ? context.textRequest(sql, connection.shard())
                        : context.request(sql, connection.shard()));
        try {
            return connection.diagnostics(connection.read().drain());
        } catch (ServerError e) {
            throw e.withMessage(e.getMessage()
                    .replace(DdlPlanner.SCRATCH, SqlTemplate.quote(table.name()))
                    .replace(Topology.OWN_DATABASE + "." + DdlPlanner.SCRATCH_NAME, table.toString())
                    .replace(DdlPlanner.SCRATCH_NAME, table.name()));
        }
    }
}
