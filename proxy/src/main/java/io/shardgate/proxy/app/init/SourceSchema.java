package io.shardgate.proxy.app.init;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.cluster.check.Grants;
import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.routing.semantics.catalog.TableSchema;
import io.shardgate.routing.sql.splice.SqlTemplate;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * The schema of the source database.
 *
 * @param programs its triggers, routines and events, each as its kind and name
 * @param seesPrograms false if the account lacks a privilege without which MySQL silently hides programs
 */
record SourceSchema(
        SortedMap<String, SourceTable> tables, List<View> views, List<String> programs, boolean seesPrograms) {
    private static final String SIZES = """
            SELECT TABLE_NAME, TABLE_ROWS, DATA_LENGTH FROM information_schema.TABLES
            WHERE TABLE_SCHEMA = DATABASE() AND TABLE_TYPE = 'BASE TABLE'""";
    private static final String PROGRAMS = """
            SELECT CONCAT('trigger ', TRIGGER_NAME, ' on ', EVENT_OBJECT_TABLE) FROM information_schema.TRIGGERS
            WHERE TRIGGER_SCHEMA = DATABASE()
            UNION ALL SELECT CONCAT(LOWER(ROUTINE_TYPE), ' ', ROUTINE_NAME) FROM information_schema.ROUTINES
            WHERE ROUTINE_SCHEMA = DATABASE()
            UNION ALL SELECT CONCAT('event ', EVENT_NAME) FROM information_schema.EVENTS
            WHERE EVENT_SCHEMA = DATABASE() ORDER BY 1""";
    private static final String VIEW_NEEDS = """
            SELECT IF(TABLE_SCHEMA = DATABASE(), TABLE_NAME, CONCAT(TABLE_SCHEMA, '.', TABLE_NAME))
            FROM information_schema.VIEW_TABLE_USAGE WHERE VIEW_SCHEMA = DATABASE() AND VIEW_NAME = ?
            UNION SELECT CONCAT(SPECIFIC_NAME, '()') FROM information_schema.VIEW_ROUTINE_USAGE
            WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = ?""";

    /** {@code rows} and {@code bytes} are MySQL's estimates. */
    record SourceTable(TableSchema schema, long rows, long bytes, String definition) {
        String name() {
            return schema.name().name();
        }
    }

    /** {@code needs} lists what the view depends on: tables and views, and functions with a trailing {@code ()}. */
    record View(String name, String definition, List<String> needs) {}

    private record Size(String table, long rows, long bytes) {}

    static SourceSchema of(SourceDatabase source, String keyspace) throws IOException {
        try (ControlPools pools = SourceDatabase.longQueryPools();
                Connection connection = pools.connect(source.server())) {
            // The server's sql_mode, such as ANSI_QUOTES, could change the output of SHOW CREATE.
            Jdbc.execute(
                    connection,
                    "SET information_schema_stats_expiry = 0, sql_mode = '', sql_quote_show_create = 1, time_zone = '+00:00'");
            SortedMap<String, TableSchema> schemas = source.readTables(connection, keyspace);
            SortedMap<String, SourceTable> tables = new TreeMap<>();
            for (Size size :
                    Jdbc.query(connection, SIZES, row -> new Size(row.getString(1), row.getLong(2), row.getLong(3)))) {
                tables.put(
                        size.table(),
                        new SourceTable(
                                requireNonNull(schemas.get(size.table())),
                                size.rows(),
                                size.bytes(),
                                definition(connection, size.table())));
            }
            List<View> views = new ArrayList<>();
            for (String name : schemas.keySet()) {
                if (!tables.containsKey(name)) {
                    views.add(new View(
                            name, definition(connection, name), Jdbc.firstColumn(connection, VIEW_NEEDS, name, name)));
                }
            }
            Grants grants = new Grants(Jdbc.firstColumn(connection, "SHOW GRANTS"));
            return new SourceSchema(
                    tables,
                    views,
                    Jdbc.firstColumn(connection, PROGRAMS),
                    grants.missing(source.database(), List.of("SELECT", "TRIGGER", "EVENT", "EXECUTE"))
                            .isEmpty());
        } catch (SQLException e) {
            throw source.failure(e);
        }
    }

    private static String definition(Connection connection, String name) throws SQLException {
        return Jdbc.firstRow(connection, "SHOW CREATE TABLE " + SqlTemplate.quote(name), row -> row.getString(2));
    }
}
