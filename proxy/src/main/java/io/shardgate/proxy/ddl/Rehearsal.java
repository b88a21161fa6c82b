package io.shardgate.proxy.ddl;

import io.shardgate.proxy.config.Topology;
import io.shardgate.proxy.control.ControlPlane;
import io.shardgate.proxy.control.ScratchTable;
import io.shardgate.proxy.execution.Execution;
import io.shardgate.proxy.protocol.ServerError;
import io.shardgate.proxy.shard.Lease;
import io.shardgate.proxy.state.Diagnostics;
import io.shardgate.routing.binding.StoredTable;
import io.shardgate.routing.catalog.TableSchema;
import io.shardgate.routing.ddl.Ddl;
import io.shardgate.routing.ddl.DdlPlan;
import io.shardgate.routing.ddl.DdlPlanner;
import io.shardgate.routing.ddl.TableChange;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.splice.SqlTemplate;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.Table;
import io.shardgate.vschema.TableName;
import java.util.Optional;

/** Has MySQL show what a definition does, by running it on an empty scratch table. */
final class Rehearsal {
    private Rehearsal() {}

    /** Empty where there is nothing to judge, or the real statement will say that the table is or isn't there. */
    static Optional<TableChange> of(Execution execution, Ddl ddl, DdlPlan plan, Shard shard) {
        SqlTemplate sql = plan.rehearsal();
        if (sql == null) {
            return Optional.empty();
        }
        Table table = plan.targets().getFirst();
        ControlPlane control = execution.services().control();
        TableSchema before = control.schema().readFrom(shard, table.name());
        if (ddl.kind() == Ddl.Kind.CREATE_TABLE ? before != null : before == null || before.isView()) {
            return Optional.empty();
        }
        Lease lease = execution.transactions().borrow(shard);
        try (ScratchTable scratch = control.scratchTable(shard)) {
            if (before != null) {
                scratch.copy(table.name().name());
            }
            run(execution, lease, sql, table.name());
            return Optional.of(new TableChange(
                    before == null ? null : new StoredTable(plan.keyspace(), table, before),
                    new StoredTable(plan.keyspace(), table, scratch.read(table.name())),
                    ddl.columnMoves()));
        }
    }

    /** Returns its warnings. A mistake in the statement is reported as MySQL would for the real table. */
    static Diagnostics run(Execution execution, Lease lease, SqlTemplate sql, TableName table) {
        lease.use(execution.session().settings().with("foreign_key_checks", "0"));
        lease.send(
                execution.tokens().parameterCount() == 0
                        ? execution.textRequest(sql, lease.shard())
                        : execution.request(sql, lease.shard()));
        try {
            return lease.diagnostics(lease.read().drain());
        } catch (ServerError e) {
            throw new SqlError(
                    e.code(),
                    e.sqlState(),
                    e.getMessage()
                            .replace(DdlPlanner.SCRATCH, SqlTemplate.quote(table.name()))
                            .replace(Topology.OWN_DATABASE + "." + DdlPlanner.SCRATCH_NAME, table.toString())
                            .replace(DdlPlanner.SCRATCH_NAME, table.name()));
        }
    }
}
