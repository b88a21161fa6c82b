package io.shardgate.proxy.ddl;

import io.shardgate.proxy.control.ControlPlane;
import io.shardgate.proxy.dispatch.DataStatements;
import io.shardgate.proxy.execution.Answer;
import io.shardgate.proxy.execution.Execution;
import io.shardgate.proxy.execution.Planning;
import io.shardgate.proxy.protocol.OkPacket;
import io.shardgate.routing.ddl.Ddl;
import io.shardgate.routing.ddl.TableFromQuery;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.lexer.MysqlCharset;
import io.shardgate.routing.splice.SqlTemplate;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.TableName;
import java.util.List;
import java.util.stream.Collectors;

/** CREATE TABLE .. SELECT: MySQL derives the definition, and the rows go where an INSERT .. SELECT puts them. */
final class CreateFromQuery {
    private static final int TABLE_EXISTS = 1050;

    private CreateFromQuery() {}

    static OkPacket run(Execution execution, Ddl ddl) {
        TableFromQuery plan = Planning.withFreshTables(
                execution.services(), () -> TableFromQuery.plan(ddl, execution.tokens(), execution.planningContext()));
        TableName table = plan.table().table().name();
        Keyspace keyspace = plan.table().keyspace();
        String name = SqlTemplate.quote(table.name());
        ControlPlane control = execution.services().control();
        DerivedDefinition definition = DerivedDefinition.ofQuery(
                execution, plan, execution.transactions().borrow(plan.shard()));
        if (control.schema().refresh(table.keyspace(), List.of(table.name())).table(table) != null) {
            return definition.create(execution.answer(), Definitions::run);
        }
        if (execution.session().temporaryTables().containsKey(table)) {
            throw ErrorCode.UNSUPPORTED.error("CREATE TABLE .. SELECT of a table that a temporary table would hide");
        }
        SqlTemplate insert = SqlTemplate.of(
                "%s INTO %s.%s (%s)"
                        .formatted(plan.verb(), SqlTemplate.quote(table.keyspace()), name, columns(execution, plan)),
                plan.query());
        try {
            definition.create(new Answer(null, null), Definitions::run);
            OkPacket end = DataStatements.run(execution.derive(insert, execution.answer()));
            execution.transactions().commit();
            return end;
        } catch (RuntimeException e) {
            execution.transactions().rollback();
            // A table that another session has just created is not ours to drop.
            if (!(e instanceof SqlError error && error.code() == TABLE_EXISTS)) {
                OwnStatements.define(execution, keyspace, "DROP TABLE IF EXISTS " + name, new Answer(null, null));
            }
            throw e;
        }
    }

    private static String columns(Execution execution, TableFromQuery plan) {
        MysqlCharset charset = execution.session().resultCharset();
        return execution
                .transactions()
                .borrow(plan.shard())
                .describe(execution
                        .rendering()
                        .render(plan.shardQuery(), plan.shard())
                        .text())
                .columns()
                .stream()
                .map(column -> SqlTemplate.quote(charset.decode(column.name(), 0, column.name().length)))
                .collect(Collectors.joining(", "));
    }
}
