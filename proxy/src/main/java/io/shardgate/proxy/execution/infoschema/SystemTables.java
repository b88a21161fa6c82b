package io.shardgate.proxy.execution.infoschema;

import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.session.connections.ShardPools;
import io.shardgate.proxy.session.state.Clients;
import io.shardgate.proxy.session.state.SessionState;
import io.shardgate.proxy.transaction.TransactionManager;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.Placeholders;
import io.shardgate.routing.plan.route.Arguments;
import io.shardgate.routing.semantics.binding.SystemTable;
import io.shardgate.routing.sql.lexer.Keywords;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.VSchema;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/** Replaces a reference to a system table with a query that has the table's rows inline. */
public final class SystemTables {
    private static final Set<String> OF_KEYSPACES = Keywords.setOf(
            "CHECK_CONSTRAINTS COLUMNS COLUMNS_EXTENSIONS COLUMN_STATISTICS EVENTS KEY_COLUMN_USAGE PARAMETERS PARTITIONS"
                    + " REFERENTIAL_CONSTRAINTS ROUTINES SCHEMATA SCHEMATA_EXTENSIONS STATISTICS ST_GEOMETRY_COLUMNS TABLES"
                    + " TABLES_EXTENSIONS TABLE_CONSTRAINTS TABLE_CONSTRAINTS_EXTENSIONS TRIGGERS VIEWS VIEW_ROUTINE_USAGE"
                    + " VIEW_TABLE_USAGE");
    private static final Set<String> SAME_EVERYWHERE =
            Keywords.setOf("CHARACTER_SETS COLLATIONS COLLATION_CHARACTER_SET_APPLICABILITY ENGINES KEYWORDS PLUGINS"
                    + " ST_SPATIAL_REFERENCE_SYSTEMS ST_UNITS_OF_MEASURE");
    /** The proxy's users have no grants or roles, and its keyspaces no files. */
    private static final Set<String> EMPTY = Keywords.setOf(
            "ADMINISTRABLE_ROLE_AUTHORIZATIONS APPLICABLE_ROLES COLUMN_PRIVILEGES ENABLED_ROLES FILES ROLE_COLUMN_GRANTS"
                    + " ROLE_ROUTINE_GRANTS ROLE_TABLE_GRANTS SCHEMA_PRIVILEGES TABLE_PRIVILEGES USER_ATTRIBUTES"
                    + " USER_PRIVILEGES");

    private static final List<InlineRows.Column> NAME_AND_VALUE = List.of(
            new InlineRows.Column("VARIABLE_NAME", "varchar(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci"),
            new InlineRows.Column("VARIABLE_VALUE", "varchar(1024) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci"));

    private final ShardConnection anyShard;
    private final KeyspaceRows keyspaces;
    private final SessionRows sessions;

    public SystemTables(
            ShardPools shards,
            VSchema vschema,
            Clients clients,
            SessionState session,
            TransactionManager transactions,
            Keyspace current) {
        this.anyShard = transactions.borrowToRead(current.shards().getFirst());
        this.keyspaces = new KeyspaceRows(shards, vschema, transactions);
        this.sessions = new SessionRows(clients, session);
    }

    /** {@code withRows} is false for a statement that is only being prepared. */
    public String query(Placeholders.SystemRows use, Arguments arguments, boolean withRows) {
        Filters filters = new Filters(use.filters(), arguments);
        if (!use.schema().equalsIgnoreCase(SystemTable.INFORMATION_SCHEMA)) {
            return InlineRows.query(NAME_AND_VALUE, namesAndValues(use.table(), filters));
        }
        List<InlineRows.Column> columns = columnsOf(use.table());
        List<InlineRows.Column> needed =
                Lists.filter(columns, column -> use.needs(column.name()) || column.equals(columns.getFirst()));
        return InlineRows.query(needed, withRows ? rows(use, columns, filters) : List.of());
    }

    private List<Map<String, String>> rows(
            Placeholders.SystemRows use, List<InlineRows.Column> columns, Filters filters) {
        String table = use.table();
        if (OF_KEYSPACES.contains(table)) {
            return keyspaces.read(use, Lists.map(columns, InlineRows.Column::name), filters, anyShard);
        }
        if (SAME_EVERYWHERE.contains(table)) {
            return ShardText.query(anyShard, "SELECT * FROM information_schema." + table);
        }
        if (table.equals("PROCESSLIST")) {
            return sessions.processes();
        }
        if (EMPTY.contains(table)) {
            return List.of();
        }
        throw aboutOneServer("information_schema." + table);
    }

    private List<Map<String, String>> namesAndValues(String table, Filters filters) {
        return switch (table) {
            case "SESSION_VARIABLES" -> sessions.variables(anyShard, false, filters);
            case "GLOBAL_VARIABLES" -> sessions.variables(anyShard, true, filters);
            case "SESSION_STATUS" -> sessions.status(anyShard, false);
            case "GLOBAL_STATUS" -> sessions.status(anyShard, true);
            default -> throw aboutOneServer("performance_schema." + table.toLowerCase(Locale.ROOT));
        };
    }

    private List<InlineRows.Column> columnsOf(String table) {
        List<Map<String, String>> columns = ShardText.query(
                anyShard,
                "SELECT COLUMN_NAME, COLUMN_TYPE, CHARACTER_SET_NAME, COLLATION_NAME FROM information_schema.COLUMNS"
                        + " WHERE TABLE_SCHEMA = 'information_schema' AND TABLE_NAME = %s ORDER BY ORDINAL_POSITION"
                                .formatted(ShardText.literal(table)));
        if (columns.isEmpty()) {
            throw ErrorCode.UNKNOWN_SYSTEM_TABLE.error(table);
        }
        return Lists.map(
                columns, column -> new InlineRows.Column(ShardText.cell(column, "COLUMN_NAME"), typeOf(column)));
    }

    private static String typeOf(Map<String, String> column) {
        // PROCESSLIST's INFO is longer than a VARCHAR can be.
        String type = ShardText.cell(column, "COLUMN_TYPE").replace("varchar(65535)", "longtext");
        String collation = column.get("COLLATION_NAME");
        return collation == null
                ? type
                : "%s CHARACTER SET %s COLLATE %s"
                        .formatted(type, ShardText.cell(column, "CHARACTER_SET_NAME"), collation);
    }

    private static SqlError aboutOneServer(String table) {
        return ErrorCode.UNSUPPORTED.error(table + ", which describes one MySQL server");
    }
}
