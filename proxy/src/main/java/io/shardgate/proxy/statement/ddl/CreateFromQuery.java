package io.shardgate.proxy.statement.ddl;

import io.shardgate.proxy.cluster.ControlPlane;
import io.shardgate.proxy.execution.Planning;
import io.shardgate.proxy.execution.ResultStream;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.execution.dispatch.DataStatements;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.MysqlErrors;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.planner.ddl.Ddl;
import io.shardgate.routing.planner.ddl.TableFromQuery;
import io.shardgate.routing.sql.lexer.MysqlCharset;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.TableName;
import java.util.List;
import java.util.stream.Collectors;

/** CREATE TABLE .. SELECT: MySQL derives the definition, and the rows go where an INSERT .. SELECT puts them. */
final class CreateFromQuery {

    private CreateFromQuery() {}

    static OkPacket run(StatementContext context, Ddl ddl, Definitions definitions) {
        TableFromQuery plan = Planning.withFreshTables(
                context, () -> TableFromQuery.plan(ddl, context.tokens(), context.planningContext()));
        TableName table = plan.table().table().name();
        Keyspace keyspace = plan.table().keyspace();
        String name = SqlTemplate.quote(table.name());
        ControlPlane control = definitions.control();
        DerivedDefinition definition = DerivedDefinition.ofQuery(context, control, plan, context.borrow(plan.shard()));
        if (control.schema().refresh(table.keyspace(), List.of(table.name())).table(table) != null) {
            return definition.create(context.answer(), definitions::run);
        }
        if (context.session().temporaryTables().containsKey(table)) {
            throw ErrorCode.UNSUPPORTED.error("CREATE TABLE .. SELECT of a table that a temporary table would hide");
        }
        SqlTemplate insert = SqlTemplate.of(
                "%s INTO %s.%s (%s)"
                        .formatted(plan.verb(), SqlTemplate.quote(table.keyspace()), name, columns(context, plan)),
                plan.query());
        try {
            definition.create(context.answer(), definitions::run);
            context.pinLatestCatalog();
            OkPacket end = DataStatements.run(context.derive(insert, context.answer()));
            context.transactions().commit();
            return end.withWarningsInInfo(context.answer().diagnostics().count());
        } catch (RuntimeException e) {
            context.transactions().rollback();
            // On "table exists", another session has just created the table, so it must not be dropped.
            if (!(e instanceof SqlError error && error.code() == MysqlErrors.TABLE_EXISTS)) {
                OwnStatements.run(
                        context, keyspace, "DROP TABLE IF EXISTS " + name, ResultStream.discarding(), definitions::run);
            }
            throw e;
        }
    }

    private static String columns(StatementContext context, TableFromQuery plan) {
        MysqlCharset charset = context.session().resultCharset();
        return context.describe(plan.shardQuery(), context.borrow(plan.shard())).columns().stream()
                .map(column -> SqlTemplate.quote(charset.decode(column.name())))
                .collect(Collectors.joining(", "));
    }
}
