package io.shardgate.proxy.statement.ddl;

import io.shardgate.proxy.execution.Planning;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.PlanningContext;
import io.shardgate.routing.planner.ddl.Ddl;
import io.shardgate.routing.planner.ddl.DdlPlan;
import io.shardgate.routing.planner.ddl.DdlPlanner;
import io.shardgate.routing.planner.ddl.DdlReader;
import io.shardgate.routing.planner.ddl.ForeignKeyRules;
import io.shardgate.routing.planner.ddl.TableChange;
import io.shardgate.routing.planner.ddl.TableRules;
import io.shardgate.routing.semantics.binding.StoredTable;
import io.shardgate.routing.sql.lexer.TokenCursor;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.Table;
import io.shardgate.vschema.TableName;
import java.util.Optional;

/** Runs DDL: validates it with a dry run, applies it on the shards, and updates id counters and lookup vindexes. */
public final class Definitions {
    private Definitions() {}

    public static OkPacket run(StatementContext statementContext, Ddl ddl) {
        statementContext.transactions().commitForDdl();
        Shard target = statementContext.session().targetShard();
        if (ddl.kind() == Ddl.Kind.CREATE_TABLE && ddl.query() != null) {
            if (target != null) {
                throw ErrorCode.NOT_ON_ONE_SHARD.error(target, "CREATE TABLE .. SELECT");
            }
            return CreateFromQuery.run(statementContext, ddl);
        }
        PlanningContext context = statementContext.planningContext();
        Optional<TableName> temporaryModel = ddl.model(statementContext.tokens())
                .flatMap(name -> context.catalog().temporaryTable(name, context.keyspace()));
        if (temporaryModel.isPresent()) {
            return createLike(statementContext, ddl, temporaryModel.get());
        }
        DdlPlan plan = Planning.withFreshTables(
                statementContext,
                () -> DdlPlanner.plan(ddl, statementContext.tokens(), statementContext.planningContext()));
        if (target != null) {
            return ShardDefinition.run(statementContext, plan, target);
        }
        SchemaChange change = new SchemaChange(statementContext, ddl, plan);
        Optional<TableChange> tableChange =
                DryRun.of(statementContext, ddl, plan, change.shardsToChange().getFirst());
        UniqueKeys uniqueKeys = new UniqueKeys(statementContext, tableChange, change);
        Dependents dependents = new Dependents(statementContext, ddl, plan, change);
        tableChange.ifPresent(table -> {
            TableRules.check(
                    table,
                    condition -> OwnStatements.hasRows(
                            statementContext, table.after().name(), change.shardsToChange(), condition));
            ForeignKeyRules.check(table, statementContext.catalog());
        });
        uniqueKeys.checkBefore();
        dependents.prepare(tableChange);
        OkPacket end;
        try {
            end = change.run();
        } finally {
            if (change.reachedAnyShard()) {
                statementContext
                        .services()
                        .control()
                        .schema()
                        .refresh(plan.keyspace().name());
            }
        }
        dependents.applyAfter();
        uniqueKeys.checkAfter();
        return end;
    }

    /** Parses and runs a DDL statement that the proxy has generated. */
    public static OkPacket run(StatementContext context) {
        return run(context, DdlReader.read(new TokenCursor(context.tokens())));
    }

    /** CREATE TABLE .. LIKE a temporary table, which only the session's reserved connection can see. */
    private static OkPacket createLike(StatementContext statementContext, Ddl ddl, TableName temporary) {
        PlanningContext context = statementContext.planningContext();
        Table table = StoredTable.locate(
                        ddl.targets().getFirst(), context.catalog().vschema(), context.keyspace())
                .table();
        ShardConnection connection = statementContext
                .transactions()
                .borrow(statementContext.keyspace(temporary.keyspace()).shards().getFirst());
        return DerivedDefinition.like(statementContext, table.name(), connection, temporary)
                .create(statementContext.answer(), Definitions::run);
    }
}
