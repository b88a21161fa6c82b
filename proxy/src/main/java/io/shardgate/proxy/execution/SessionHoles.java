package io.shardgate.proxy.execution;

import io.shardgate.proxy.metadata.SystemTables;
import io.shardgate.proxy.protocol.Parameter;
import io.shardgate.proxy.state.SessionLiterals;
import io.shardgate.proxy.state.Settings;
import io.shardgate.routing.lexer.MysqlCharset;
import io.shardgate.routing.lexer.MysqlCollation;
import io.shardgate.routing.plan.Holes;
import io.shardgate.routing.plan.ViewLiteral;
import io.shardgate.routing.splice.SqlTemplate;
import java.util.Arrays;
import java.util.List;

/** Fills the holes of a plan's SQL that stand for what only the proxy knows, and are the same for every shard. */
final class SessionHoles {
    private SessionHoles() {}

    static String sql(Execution execution, SqlTemplate.Hole hole) {
        return switch (hole) {
            case Holes.SessionValue value -> SessionLiterals.of(value.item(), value.bare(), execution.session());
            case Holes.LockHolders holders -> execution.services().clients().namedLockHolders();
            case Holes.SystemRows rows -> systemRows(execution, rows);
            case Holes.Origin origin -> noteOrigin(execution, origin);
            case ViewLiteral literal -> literal.sql(execution.tokens().dialect(), connectionCollation(execution));
            default -> throw new IllegalStateException("no one fills " + hole);
        };
    }

    private static MysqlCollation connectionCollation(Execution execution) {
        return execution
                .session()
                .settings()
                .plain(Settings.CONNECTION_COLLATION)
                .flatMap(MysqlCollation::named)
                .orElseThrow();
    }

    private static String noteOrigin(Execution execution, Holes.Origin origin) {
        MysqlCharset charset = execution.session().resultCharset();
        byte[] alias = charset.encode(origin.alias());
        byte[] schema = charset.encode(origin.schema());
        byte[] table = charset.encode(origin.table());
        execution
                .answer()
                .addOrigin(columns -> columns.stream()
                        .map(column -> Arrays.equals(column.table(), alias)
                                ? column.withSchema(schema).withTable(alias, table)
                                : column)
                        .toList());
        return "";
    }

    private static String systemRows(Execution execution, Holes.SystemRows rows) {
        execution.answer().expectSystemRows();
        List<Parameter> parameters = execution.parameters();
        boolean hasValues =
                parameters == null || parameters.size() == execution.tokens().parameterCount();
        Services services = execution.services();
        return new SystemTables(
                        services.shards(),
                        services.catalog().vschema(),
                        services.clients(),
                        execution.session(),
                        execution.transactions(),
                        execution.someKeyspace())
                .query(rows, execution.arguments(), hasValues);
    }
}
