package io.shardgate.proxy.cluster.schema;

import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.config.Topology;
import io.shardgate.vschema.Shard;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Lets a periodic refresh ask a shard for one checksum, rather than for all its definitions. Not thread-safe. */
final class SchemaCache {
    /** information_schema lacks a few details, such as a view's ALGORITHM, so an entry is used only this often. */
    private static final int USES = 30;

    private static final String CHECKSUM = Stream.of(
                    checksum("TABLE_NAME, ENGINE", "TABLES WHERE TABLE_SCHEMA"),
                    checksum(
                            "TABLE_NAME, ORDINAL_POSITION, COLUMN_NAME, COLUMN_TYPE, COLLATION_NAME, IS_NULLABLE,"
                                    + " COLUMN_DEFAULT, EXTRA, GENERATION_EXPRESSION",
                            "COLUMNS WHERE TABLE_SCHEMA"),
                    checksum(
                            "TABLE_NAME, INDEX_NAME, SEQ_IN_INDEX, NON_UNIQUE, INDEX_TYPE, COLUMN_NAME, EXPRESSION,"
                                    + " SUB_PART, COLLATION",
                            "STATISTICS WHERE TABLE_SCHEMA"),
                    checksum(
                            "TABLE_NAME, CONSTRAINT_NAME, ORDINAL_POSITION, COLUMN_NAME, REFERENCED_TABLE_SCHEMA,"
                                    + " REFERENCED_TABLE_NAME, REFERENCED_COLUMN_NAME",
                            "KEY_COLUMN_USAGE WHERE TABLE_SCHEMA"),
                    checksum(
                            "CONSTRAINT_NAME, UPDATE_RULE, DELETE_RULE",
                            "REFERENTIAL_CONSTRAINTS WHERE CONSTRAINT_SCHEMA"),
                    checksum("EVENT_OBJECT_TABLE, ACTION_STATEMENT", "TRIGGERS WHERE EVENT_OBJECT_SCHEMA"),
                    checksum(
                            "TABLE_NAME, VIEW_DEFINITION, IS_UPDATABLE, COLLATION_CONNECTION",
                            "VIEWS WHERE TABLE_SCHEMA"),
                    checksum("ROUTINE_NAME, ROUTINE_TYPE", "ROUTINES WHERE ROUTINE_SCHEMA"))
            .collect(Collectors.joining(", ", "SELECT CONCAT_WS(' ', ", ")"));
    private static final int PARAMETERS =
            (int) CHECKSUM.chars().filter(character -> character == '?').count();

    private final Map<Shard, Entry> entries = new HashMap<>();

    private record Entry(String checksum, KeyspaceSchema schema, AtomicInteger uses) {}

    KeyspaceSchema readAll(Connection connection, Topology topology, Shard shard) throws SQLException {
        String database = topology.database(shard);
        String before = read(connection, database);
        Entry entry = entries.get(shard);
        if (entry != null && entry.checksum().equals(before) && entry.uses().incrementAndGet() <= USES) {
            return entry.schema();
        }
        entries.remove(shard);
        KeyspaceSchema schema = new SchemaReader(connection, topology, shard).readAll();
        if (before.equals(read(connection, database))) {
            entries.put(shard, new Entry(before, schema, new AtomicInteger()));
        }
        return schema;
    }

    void clear() {
        entries.clear();
    }

    private static String read(Connection connection, String database) throws SQLException {
        return Jdbc.query(connection, CHECKSUM, Collections.nCopies(PARAMETERS, database), row -> row.getString(1))
                .getFirst();
    }

    private static String checksum(String columns, String source) {
        return "(SELECT COALESCE(SUM(CAST(CONV(LEFT(SHA2(JSON_ARRAY(%s), 256), 15), 16, 10) AS UNSIGNED)), 0) FROM information_schema.%s = ?)"
                .formatted(columns, source);
    }
}
