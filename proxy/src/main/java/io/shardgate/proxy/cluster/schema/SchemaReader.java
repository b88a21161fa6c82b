package io.shardgate.proxy.cluster.schema;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toUnmodifiableSet;

import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.config.Topology;
import io.shardgate.routing.semantics.catalog.Catalog;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.semantics.catalog.ForeignKey;
import io.shardgate.routing.semantics.catalog.IndexSchema;
import io.shardgate.routing.semantics.catalog.TableSchema;
import io.shardgate.routing.semantics.catalog.ViewDefinition;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.TableName;
import io.shardgate.vschema.key.ColumnType;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reads a shard's table definitions from information_schema, with one query for all columns, one for indexes, etc. */
public final class SchemaReader {
    // Each query selects the table's name first, and its %s is replaced by the condition that chooses the tables.
    private static final String TABLES = "SELECT TABLE_NAME, ENGINE FROM information_schema.TABLES WHERE %s";
    private static final String COLUMNS = """
            SELECT TABLE_NAME, COLUMN_NAME, DATA_TYPE, COLUMN_TYPE, CHARACTER_MAXIMUM_LENGTH, NUMERIC_PRECISION,
                   COALESCE(NUMERIC_SCALE, DATETIME_PRECISION) AS SCALE, CHARACTER_SET_NAME, COLLATION_NAME,
                   IS_NULLABLE, COLUMN_DEFAULT, EXTRA, GENERATION_EXPRESSION
            FROM information_schema.COLUMNS WHERE %s ORDER BY ORDINAL_POSITION""";
    private static final String INDEXES = """
            SELECT TABLE_NAME, INDEX_NAME, NON_UNIQUE, INDEX_TYPE, COLUMN_NAME, EXPRESSION, SUB_PART, COLLATION
            FROM information_schema.STATISTICS WHERE %s ORDER BY INDEX_NAME <> 'PRIMARY', INDEX_NAME, SEQ_IN_INDEX""";
    private static final String FOREIGN_KEYS = """
            SELECT TABLE_NAME, CONSTRAINT_NAME, COLUMN_NAME, REFERENCED_TABLE_SCHEMA, k.REFERENCED_TABLE_NAME,
                   REFERENCED_COLUMN_NAME, UPDATE_RULE, DELETE_RULE
            FROM information_schema.KEY_COLUMN_USAGE k
            JOIN information_schema.REFERENTIAL_CONSTRAINTS USING (CONSTRAINT_SCHEMA, CONSTRAINT_NAME, TABLE_NAME)
            WHERE %s AND REFERENCED_COLUMN_NAME IS NOT NULL ORDER BY CONSTRAINT_NAME, ORDINAL_POSITION""";
    private static final String TRIGGERS = """
            SELECT * FROM (SELECT EVENT_OBJECT_TABLE AS TABLE_NAME, EVENT_OBJECT_SCHEMA AS TABLE_SCHEMA, ACTION_STATEMENT
                           FROM information_schema.TRIGGERS) AS t WHERE %s""";
    private static final String FUNCTIONS = """
            SELECT ROUTINE_NAME FROM information_schema.ROUTINES
            WHERE ROUTINE_SCHEMA = ? AND ROUTINE_TYPE = 'FUNCTION'""";

    private final Connection connection;
    private final String keyspace;
    private final String database;
    private final Map<String, String> keyspaceOfDatabase = new HashMap<>();

    public SchemaReader(Connection connection, Topology topology, Shard shard) {
        this.connection = connection;
        keyspace = shard.keyspace();
        database = topology.database(shard);
        for (Shard neighbour : topology.shardsOn(topology.primary(shard))) {
            keyspaceOfDatabase.put(topology.database(neighbour), neighbour.keyspace());
        }
    }

    /** Reads a database outside the topology as if it were a shard of the keyspace. */
    public SchemaReader(Connection connection, String keyspace, String database) {
        this.connection = connection;
        this.keyspace = keyspace;
        this.database = database;
        keyspaceOfDatabase.put(database, keyspace);
    }

    public KeyspaceSchema readAll() throws SQLException {
        Set<String> functions = Jdbc.firstColumn(connection, FUNCTIONS, database).stream()
                .map(Catalog::folded)
                .collect(toUnmodifiableSet());
        return new KeyspaceSchema(readTables(Set.of()), functions);
    }

    /** The named tables that exist, or every table if {@code names} is empty. */
    public Map<TableName, TableSchema> readTables(Set<String> names) throws SQLException {
        Map<String, List<String>> engines = byTable(TABLES, names, row -> text(row, "ENGINE"));
        if (engines.isEmpty()) {
            return Map.of();
        }
        var columns = byTable(COLUMNS, names, SchemaReader::column);
        var indexes = byTable(INDEXES, names, SchemaReader::indexPart);
        var foreignKeys = byTable(FOREIGN_KEYS, names, this::foreignKeyPart);
        var triggers = byTable(TRIGGERS, names, row -> text(row, "ACTION_STATEMENT"));
        Map<String, ViewDefinition> views = new ViewReader(connection, database, keyspaceOfDatabase)
                .read(Lists.map(
                        byTable(ViewReader.Listed.QUERY, names, ViewReader.Listed::read)
                                .values(),
                        List::getFirst));
        Map<TableName, TableSchema> tables = new HashMap<>();
        engines.forEach((table, engine) -> {
            // A table without columns has just been dropped. A view has none if its base tables are gone.
            if (columns.containsKey(table) || views.containsKey(table)) {
                TableSchema schema = new TableSchema(
                        new TableName(keyspace, table),
                        engine.getFirst(),
                        columns.getOrDefault(table, List.of()),
                        join(indexes.get(table), IndexSchema::name, SchemaReader::index),
                        join(foreignKeys.get(table), ForeignKey::name, SchemaReader::foreignKey),
                        triggers.getOrDefault(table, List.of()).stream()
                                .sorted()
                                .toList(),
                        views.get(table));
                tables.put(schema.name(), schema);
            }
        });
        return tables;
    }

    private <T> Map<String, List<T>> byTable(String query, Set<String> names, Jdbc.RowReader<T> reader)
            throws SQLException {
        String condition = "TABLE_SCHEMA = ?";
        if (!names.isEmpty()) {
            condition += " AND TABLE_NAME IN (" + String.join(", ", Collections.nCopies(names.size(), "?")) + ")";
        }
        List<String> parameters = Lists.concat(List.of(database), names);
        Jdbc.RowReader<Map.Entry<String, T>> withTable = row -> Map.entry(row.getString(1), reader.read(row));
        return Jdbc.query(connection, query.formatted(condition), parameters, withTable).stream()
                .collect(groupingBy(Map.Entry::getKey, mapping(Map.Entry::getValue, toList())));
    }

    private static ColumnSchema column(ResultSet row) throws SQLException {
        String definition = row.getString("COLUMN_TYPE");
        ColumnType type = new ColumnType(
                row.getString("DATA_TYPE").toLowerCase(Locale.ROOT),
                definition,
                definition.endsWith(" unsigned") || definition.endsWith(" zerofill"),
                row.getLong("CHARACTER_MAXIMUM_LENGTH"),
                row.getInt("NUMERIC_PRECISION"),
                row.getInt("SCALE"),
                row.getString("CHARACTER_SET_NAME"),
                row.getString("COLLATION_NAME"));
        String extra = text(row, "EXTRA").toUpperCase(Locale.ROOT);
        String defaultText = row.getString("COLUMN_DEFAULT");
        boolean computed = extra.contains("DEFAULT_GENERATED");
        String generation = text(row, "GENERATION_EXPRESSION");
        return new ColumnSchema(
                row.getString("COLUMN_NAME"),
                type,
                row.getString("IS_NULLABLE").equals("YES"),
                defaultText == null
                        ? null
                        : new ColumnSchema.Default(
                                computed ? StoredSql.expression(defaultText) : defaultText, computed),
                extra.contains("AUTO_INCREMENT"),
                generation.isEmpty()
                        ? null
                        : new ColumnSchema.Generated(StoredSql.expression(generation), extra.contains("STORED")),
                extra.contains("INVISIBLE"),
                extra.contains("ON UPDATE"));
    }

    private static IndexSchema indexPart(ResultSet row) throws SQLException {
        String name = row.getString("INDEX_NAME");
        IndexSchema.Kind unique = name.equals("PRIMARY") ? IndexSchema.Kind.PRIMARY : IndexSchema.Kind.UNIQUE;
        IndexSchema.Kind kind = switch (row.getString("INDEX_TYPE")) {
            case "FULLTEXT" -> IndexSchema.Kind.FULLTEXT;
            case "SPATIAL" -> IndexSchema.Kind.SPATIAL;
            default -> row.getBoolean("NON_UNIQUE") ? IndexSchema.Kind.PLAIN : unique;
        };
        String expression = row.getString("EXPRESSION");
        IndexSchema.Part part = new IndexSchema.Part(
                row.getString("COLUMN_NAME"),
                expression == null ? null : StoredSql.expression(expression),
                row.getInt("SUB_PART"),
                text(row, "COLLATION").equals("D"));
        return new IndexSchema(name, kind, List.of(part));
    }

    private static IndexSchema index(List<IndexSchema> parts) {
        return new IndexSchema(
                parts.getFirst().name(), parts.getFirst().kind(), Lists.flatMap(parts, part -> part.parts().stream()));
    }

    private ForeignKey foreignKeyPart(ResultSet row) throws SQLException {
        String parentDatabase = row.getString("REFERENCED_TABLE_SCHEMA");
        return new ForeignKey(
                row.getString("CONSTRAINT_NAME"),
                List.of(row.getString("COLUMN_NAME")),
                new TableName(
                        keyspaceOfDatabase.getOrDefault(parentDatabase, parentDatabase),
                        row.getString("REFERENCED_TABLE_NAME")),
                List.of(row.getString("REFERENCED_COLUMN_NAME")),
                rule(row.getString("UPDATE_RULE")),
                rule(row.getString("DELETE_RULE")));
    }

    private static ForeignKey foreignKey(List<ForeignKey> parts) {
        ForeignKey first = parts.getFirst();
        return new ForeignKey(
                first.name(),
                Lists.flatMap(parts, part -> part.columns().stream()),
                first.parent(),
                Lists.flatMap(parts, part -> part.parentColumns().stream()),
                first.onUpdate(),
                first.onDelete());
    }

    private static ForeignKey.Rule rule(String text) {
        return ForeignKey.Rule.valueOf(text.replace(' ', '_'));
    }

    /** Merges the parts of each key, which information_schema lists as one row for each column. */
    private static <T> List<T> join(@Nullable List<T> parts, Function<T, String> name, Function<List<T>, T> whole) {
        return parts == null ? List.of() : Lists.map(Lists.groupBy(parts, name).values(), whole);
    }

    private static String text(ResultSet row, String column) throws SQLException {
        return Objects.requireNonNullElse(row.getString(column), "");
    }
}
