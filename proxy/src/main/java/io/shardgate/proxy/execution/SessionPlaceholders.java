package io.shardgate.proxy.execution;

import io.shardgate.proxy.execution.infoschema.SystemTables;
import io.shardgate.proxy.mysql.protocol.ColumnDefinition;
import io.shardgate.proxy.mysql.protocol.Parameter;
import io.shardgate.proxy.session.state.SessionLiterals;
import io.shardgate.proxy.session.state.Settings;
import io.shardgate.routing.plan.Placeholders;
import io.shardgate.routing.plan.ViewLiteral;
import io.shardgate.routing.sql.lexer.MysqlCharset;
import io.shardgate.routing.sql.lexer.MysqlCollation;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.support.Lists;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;

/** Fills the placeholders in a plan's SQL whose values come from the proxy and are the same for every shard. */
final class SessionPlaceholders {
    private SessionPlaceholders() {}

    static String sql(StatementContext context, SqlTemplate.Hole hole) {
        return switch (hole) {
            case Placeholders.SessionValue value -> SessionLiterals.of(value.item(), value.bare(), context.session());
            case Placeholders.LockHolders holders ->
                context.services().clients().namedLockHolders();
            case Placeholders.SystemRows rows -> systemRows(context, rows);
            case Placeholders.Origin origin -> noteOrigin(context, origin);
            case ViewLiteral literal -> literal.sql(context.tokens().dialect(), connectionCollation(context));
            default -> throw new IllegalStateException("no one fills " + hole);
        };
    }

    private static MysqlCollation connectionCollation(StatementContext context) {
        Optional<String> name = context.session().settings().plain(Settings.CONNECTION_COLLATION);
        return name.flatMap(MysqlCollation::named).orElseThrow();
    }

    private static String noteOrigin(StatementContext context, Placeholders.Origin origin) {
        MysqlCharset charset = context.session().resultCharset();
        byte[] alias = charset.encode(origin.alias());
        byte[] schema = charset.encode(origin.schema());
        byte[] table = charset.encode(origin.table());
        UnaryOperator<ColumnDefinition> restore = column ->
                Arrays.equals(column.table(), alias) ? column.withSchema(schema).withTable(alias, table) : column;
        context.answer().addOrigin(columns -> Lists.map(columns, restore));
        return "";
    }

    private static String systemRows(StatementContext context, Placeholders.SystemRows rows) {
        context.answer().expectSystemRows();
        List<Parameter> parameters = context.parameters();
        boolean hasValues =
                parameters == null || parameters.size() == context.tokens().parameterCount();
        Services services = context.services();
        return new SystemTables(
                        services.shards(),
                        context.catalog().vschema(),
                        services.clients(),
                        context.session(),
                        context.transactions(),
                        context.someKeyspace())
                .query(rows, context.arguments(), hasValues);
    }
}
