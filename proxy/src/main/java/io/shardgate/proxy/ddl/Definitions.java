package io.shardgate.proxy.ddl;

import io.shardgate.proxy.execution.Execution;
import io.shardgate.proxy.execution.Planning;
import io.shardgate.proxy.protocol.OkPacket;
import io.shardgate.proxy.shard.Lease;
import io.shardgate.routing.binding.StoredTable;
import io.shardgate.routing.ddl.Ddl;
import io.shardgate.routing.ddl.DdlPlan;
import io.shardgate.routing.ddl.DdlPlanner;
import io.shardgate.routing.ddl.DdlReader;
import io.shardgate.routing.ddl.ForeignKeyRules;
import io.shardgate.routing.ddl.TableChange;
import io.shardgate.routing.ddl.TableRules;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.lexer.TokenCursor;
import io.shardgate.routing.plan.PlanningContext;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.Table;
import io.shardgate.vschema.TableName;
import java.util.Optional;

/** Runs DDL: judges it, makes the change on the shards, and brings what depends on it up to date. */
public final class Definitions {
    private Definitions() {}

    public static OkPacket run(Execution execution, Ddl ddl) {
        execution.transactions().commitForDdl();
        Shard target = execution.session().targetShard();
        if (ddl.kind() == Ddl.Kind.CREATE_TABLE && ddl.query() != null) {
            if (target != null) {
                throw ErrorCode.NOT_ON_ONE_SHARD.error(target, "CREATE TABLE .. SELECT");
            }
            return CreateFromQuery.run(execution, ddl);
        }
        PlanningContext context = execution.planningContext();
        Optional<TableName> temporaryModel = ddl.model(execution.tokens())
                .flatMap(name -> context.catalog().temporaryTable(name, context.keyspace()));
        if (temporaryModel.isPresent()) {
            return createLike(execution, ddl, temporaryModel.get());
        }
        DdlPlan plan = Planning.withFreshTables(
                execution.services(), () -> DdlPlanner.plan(ddl, execution.tokens(), execution.planningContext()));
        if (target != null) {
            return ShardDefinition.run(execution, plan, target);
        }
        SchemaChange change = new SchemaChange(execution, ddl, plan);
        Optional<TableChange> judged =
                Rehearsal.of(execution, ddl, plan, change.shardsToChange().getFirst());
        UniqueKeys uniqueKeys = new UniqueKeys(execution, judged, change);
        Dependents dependents = new Dependents(execution, ddl, plan, change);
        judged.ifPresent(table -> {
            TableRules.check(
                    table,
                    condition ->
                            OwnStatements.hasRows(execution, table.after().name(), change.shardsToChange(), condition));
            ForeignKeyRules.check(table, execution.services().catalog());
        });
        uniqueKeys.checkBefore();
        dependents.prepare(judged);
        OkPacket end;
        try {
            end = change.run();
        } finally {
            if (change.reachedAnyShard()) {
                execution.services().control().schema().refresh(plan.keyspace().name());
            }
        }
        dependents.follow();
        uniqueKeys.checkAfter();
        return end;
    }

    /** Runs a statement that the proxy has made. */
    public static OkPacket run(Execution execution) {
        return run(execution, DdlReader.read(new TokenCursor(execution.tokens())));
    }

    /** Only one connection to one shard has the temporary table. */
    private static OkPacket createLike(Execution execution, Ddl ddl, TableName temporary) {
        PlanningContext context = execution.planningContext();
        Table table = StoredTable.locate(
                        ddl.targets().getFirst(), context.catalog().vschema(), context.keyspace())
                .table();
        Lease lease = execution
                .transactions()
                .borrow(execution.keyspace(temporary.keyspace()).shards().getFirst());
        return DerivedDefinition.like(execution, table.name(), lease, temporary)
                .create(execution.answer(), Definitions::run);
    }
}
