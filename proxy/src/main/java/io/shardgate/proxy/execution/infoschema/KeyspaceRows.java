package io.shardgate.proxy.execution.infoschema;

import io.shardgate.proxy.cluster.schema.StoredSql;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.session.connections.ShardPools;
import io.shardgate.proxy.transaction.TransactionManager;
import io.shardgate.routing.plan.Placeholders;
import io.shardgate.routing.semantics.binding.SystemTable;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.Table;
import io.shardgate.vschema.VSchema;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Reads the shards' information_schema, and rewrites its rows to describe keyspaces instead of databases. */
record KeyspaceRows(ShardPools shards, VSchema vschema, TransactionManager transactions) {
    private static final List<String> TABLE_COLUMNS = List.of("EVENT_OBJECT_TABLE", "VIEW_NAME", "TABLE_NAME");
    private static final List<String> SIZES = List.of("TABLE_ROWS", "DATA_LENGTH", "INDEX_LENGTH", "DATA_FREE");
    private static final List<String> ROW_KEY = List.of("TABLE_NAME", "PARTITION_NAME", "SUBPARTITION_NAME");

    /** @param sql the query, to which the database's name is appended */
    private record Reading(String sql, List<String> schemaColumns, Optional<String> tableColumn, List<String> sizes) {}

    List<Map<String, String>> read(
            Placeholders.SystemRows use, List<String> columns, Filters filters, ShardConnection anyShard) {
        List<String> schemaColumns =
                Lists.filter(columns, name -> name.endsWith("_SCHEMA") || name.equals("SCHEMA_NAME"));
        String owner = columns.contains("TABLE_SCHEMA") && !columns.contains("VIEW_SCHEMA")
                ? "TABLE_SCHEMA"
                : schemaColumns.getFirst();
        Optional<String> tableColumn = Lists.find(TABLE_COLUMNS, columns::contains);
        String selected = columns.stream()
                .filter(name -> use.needs(name)
                        || name.equals(columns.getFirst())
                        || ROW_KEY.contains(name)
                        || TABLE_COLUMNS.contains(name))
                .map(SqlTemplate::quote)
                .collect(Collectors.joining(", "));
        String sql = "SELECT %s FROM information_schema.%s WHERE %s AND %s = "
                .formatted(selected, use.table(), tableColumn.map(filters::sql).orElse("TRUE"), owner);
        List<String> sizes = Lists.filter(SIZES, name -> columns.contains(name) && use.needs(name));
        Reading reading = new Reading(sql, schemaColumns, tableColumn, sizes);
        List<Map<String, String>> rows = new ArrayList<>();
        if (filters.demand(owner, SystemTable.INFORMATION_SCHEMA)) {
            rows.addAll(ShardText.query(anyShard, reading.sql() + ShardText.literal(SystemTable.INFORMATION_SCHEMA)));
        }
        for (Keyspace keyspace : vschema.keyspaces().values()) {
            if (filters.allow(owner, keyspace.name())) {
                rows.addAll(read(keyspace, reading));
            }
        }
        return rows;
    }

    /** A table is described by the first shard that holds it; the others only add to its size. */
    private List<Map<String, String>> read(Keyspace keyspace, Reading reading) {
        Set<Shard> describing = new HashSet<>(Set.of(keyspace.shards().getFirst()));
        keyspace.tables()
                .values()
                .forEach(table -> describing.add(keyspace.shardsOf(table).getFirst()));
        List<Map<String, String>> rows = new ArrayList<>();
        Map<List<String>, Map<String, String>> byKey = new HashMap<>();
        for (Shard shard : keyspace.shards()) {
            if (!describing.contains(shard) && reading.sizes().isEmpty()) {
                continue;
            }
            for (Map<String, String> row : ShardText.query(
                    transactions.borrowToRead(shard), reading.sql() + ShardText.literal(shards.database(shard)))) {
                Table table = keyspace.tableOrUnlisted(
                        reading.tableColumn().map(row::get).orElse(""));
                List<String> key = Lists.map(ROW_KEY, column -> row.getOrDefault(column, ""));
                if (keyspace.shardsOf(table).getFirst().equals(shard)) {
                    rows.add(renamed(row, shard, reading));
                    byKey.put(key, row);
                } else if (table.kind() == Table.Kind.SHARDED && byKey.containsKey(key)) {
                    Map<String, String> total = byKey.get(key);
                    reading.sizes()
                            .forEach(size -> total.computeIfPresent(
                                    size, (column, sum) -> add(sum, row.getOrDefault(column, "0"))));
                }
            }
        }
        return rows;
    }

    private static String add(String left, String right) {
        return new BigInteger(left).add(new BigInteger(right)).toString();
    }

    private Map<String, String> renamed(Map<String, String> row, Shard shard, Reading reading) {
        Map<String, String> own = Map.of(shards.database(shard), shard.keyspace());
        reading.schemaColumns()
                .forEach(column -> row.computeIfPresent(
                        column, (name, database) -> own.getOrDefault(database, keyspaceOf(database))));
        row.computeIfPresent("VIEW_DEFINITION", (name, definition) -> StoredSql.renameDatabases(definition, own));
        return row;
    }

    /** For a reference to another database, which only an object created directly on a shard can have. */
    private String keyspaceOf(String database) {
        return vschema.keyspaces().values().stream()
                .filter(keyspace ->
                        keyspace.shards().stream().map(shards::database).anyMatch(database::equals))
                .map(Keyspace::name)
                .findFirst()
                .orElse("");
    }
}
