package io.shardgate.proxy.statement.ddl;

import io.shardgate.proxy.cluster.ControlPlane;
import io.shardgate.proxy.execution.Planning;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.execution.ids.Ids;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.statement.locks.TableLocks;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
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
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.Table;
import io.shardgate.vschema.TableName;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Runs DDL: validates it with a dry run, applies it on the shards, and updates id counters and lookup vindexes. */
public record Definitions(ControlPlane control, Ids ids, TableLocks tableLocks) {
    public OkPacket run(StatementContext context, Ddl ddl) {
        context.transactions().commitForDdl();
        Shard target = context.session().targetShard();
        if (ddl.kind() == Ddl.Kind.CREATE_TABLE && ddl.query() != null) {
            if (target != null) {
                throw ErrorCode.NOT_ON_ONE_SHARD.error(target, "CREATE TABLE .. SELECT");
            }
            return CreateFromQuery.run(context, ddl, this);
        }
        PlanningContext planning = context.planningContext();
        Optional<TableName> temporaryModel = ddl.model(context.tokens())
                .flatMap(name -> planning.catalog().temporaryTable(name, planning.keyspace()));
        if (temporaryModel.isPresent()) {
            return createLike(context, ddl, temporaryModel.get());
        }
        DdlPlan plan = Planning.withFreshTables(
                context, () -> DdlPlanner.plan(ddl, context.tokens(), context.planningContext()));
        control.prepareSchemaChange(plan.keyspace());
        if (target != null) {
            return runOnOneShard(context, plan, target);
        }
        SchemaChange change = new SchemaChange(context, ddl, plan);
        Optional<TableChange> tableChange =
                DryRun.of(context, control, ddl, plan, change.shardsToChange().getFirst());
        UniqueKeys uniqueKeys = new UniqueKeys(context, this, tableChange, change);
        Dependents dependents = new Dependents(context, this, ddl, plan, change);
        tableChange.ifPresent(table -> {
            TableRules.check(
                    table,
                    condition ->
                            OwnStatements.hasRows(context, table.after().name(), change.shardsToChange(), condition));
            ForeignKeyRules.check(table, context.catalog());
        });
        uniqueKeys.checkBefore();
        dependents.prepare(tableChange);
        OkPacket end;
        try {
            end = change.run();
        } catch (RuntimeException e) {
            if (change.reachedAnyShard()) {
                publish(context, plan, e.getMessage());
            }
            throw e;
        }
        publish(context, plan, "The shards have been changed");
        dependents.applyAfter();
        uniqueKeys.checkAfter();
        return end;
    }

    /** For a session that targets a shard. It skips validation, so that schema drift can be repaired. */
    private OkPacket runOnOneShard(StatementContext context, DdlPlan plan, Shard shard) {
        SqlTemplate sql = plan.statements().get(shard);
        if (sql == null) {
            throw ErrorCode.NOT_ON_ONE_SHARD.error(shard, "a definition of tables that live elsewhere");
        }
        OkPacket end = context.execute(context.borrow(shard), context.textRequest(sql, shard));
        control.publishSchema(context.keyspace(shard.keyspace()), List.of(shard));
        return end;
    }

    /** {@code outcome} heads the message of a failure, so that the client doesn't take the DDL for undone. */
    private void publish(StatementContext context, DdlPlan plan, @Nullable String outcome) {
        try {
            control.publishSchema(plan.keyspace(), plan.statements().keySet());
        } catch (SqlError e) {
            throw e.withMessage(
                    outcome + ". Not every proxy knows yet, and new unique keys are unchecked: " + e.getMessage());
        }
        context.pinLatestCatalog();
    }

    /** Parses and runs a DDL statement that the proxy has generated. */
    OkPacket run(StatementContext context) {
        return run(context, DdlReader.read(new TokenCursor(context.tokens())));
    }

    /** CREATE TABLE .. LIKE a temporary table, which only the session's reserved connection can see. */
    private OkPacket createLike(StatementContext context, Ddl ddl, TableName temporary) {
        PlanningContext planning = context.planningContext();
        Table table = StoredTable.locate(
                        ddl.targets().getFirst(), planning.catalog().vschema(), planning.keyspace())
                .table();
        ShardConnection connection =
                context.borrow(context.keyspace(temporary.keyspace()).shards().getFirst());
        return DerivedDefinition.like(context, control, table.name(), connection, temporary)
                .create(context.answer(), this::run);
    }
}
