package io.shardgate.proxy.cluster.check;

import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.cluster.jdbc.Finding;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.config.Topology;
import io.shardgate.routing.plan.ValueKind;
import io.shardgate.routing.semantics.binding.StoredTable;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.semantics.catalog.IndexSchema;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.Shard;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** Finds values of a unique key that occur on several shards, by comparing digests that MySQL computes for them. */
record DuplicateKeys(Topology topology, ControlPools pools, StoredTable table, IndexSchema index) {

    private static final int EXAMPLES = 3;

    private record Holders(String value, List<String> shards) {}

    Optional<Finding> find() {
        String key = "key " + index.name() + " of " + table.name();
        if (index.isMultiValued()) {
            return Optional.of(Finding.warning(key + " is multi-valued, and was not checked for duplicates"));
        }
        try (RepeatedDigests digests = new RepeatedDigests()) {
            for (Shard shard : table.shards()) {
                read(shard, "SELECT " + digest() + " FROM " + table.quotedIn(topology.database(shard)), row -> {
                    byte[] digest = row.getBytes(1);
                    // A key that contains NULL never duplicates another.
                    if (digest != null) {
                        digests.add(digest);
                    }
                });
            }
            RepeatedDigests.Repeats repeats = digests.repeats();
            List<Holders> confirmed = repeats.count() == 0 ? List.of() : confirm(repeats.some());
            if (confirmed.isEmpty()) {
                return Optional.empty();
            }
            long count = repeats.count() - repeats.some().size() + confirmed.size();
            return Optional.of(Finding.error("%s has %d duplicate %s across shards: %s"
                    .formatted(key, count, count == 1 ? "value" : "values", examples(confirmed))));
        } catch (SQLException e) {
            return Optional.of(Finding.error(key + " can't be read: " + Jdbc.reason(e)));
        }
    }

    /** Rereads the candidates, because a row that moved between shards during the scan was seen twice. */
    private List<Holders> confirm(List<String> digests) throws SQLException {
        String shown = Lists.join(", ", index.parts(), this::shown);
        String sought = Lists.join(",", digests, hex -> "X'" + hex + "'");
        Map<String, Holders> found = new LinkedHashMap<>();
        for (Shard shard : table.shards()) {
            read(
                    shard,
                    "SELECT HEX(%s), LEFT(CONCAT_WS('-', %s), 64) FROM %s WHERE %1$s IN (%4$s)"
                            .formatted(digest(), shown, table.quotedIn(topology.database(shard)), sought),
                    row -> {
                        String value = row.getString(2);
                        found.computeIfAbsent(row.getString(1), digest -> new Holders(value, new ArrayList<>()))
                                .shards()
                                .add(shard.name());
                    });
        }
        return Lists.filter(
                found.values(), holders -> holders.shards().stream().distinct().count() > 1);
    }

    private static String examples(List<Holders> confirmed) {
        return confirmed.stream()
                .limit(EXAMPLES)
                .map(holders -> "'" + holders.value() + "' on " + String.join(" and ", holders.shards()))
                .collect(Collectors.joining("; "));
    }

    private void read(Shard shard, String sql, Jdbc.RowConsumer each) throws SQLException {
        try (Connection connection = pools.connect(topology.primary(shard))) {
            // No timeout: a scan of a large table may send nothing for a long time.
            connection.setNetworkTimeout(Runnable::run, 0);

            // UTC avoids ambiguous daylight-saving times. Stored index expressions assume an empty sql_mode.
            Jdbc.execute(connection, "SET time_zone = '+00:00', sql_mode = ''");
            Jdbc.scan(connection, sql, each);
        }
    }

    private String digest() {
        List<String> parts = Lists.map(index.parts(), part -> "SHA2(" + canonical(part) + ", 256)");
        String whole = parts.size() == 1 ? parts.getFirst() : "SHA2(CONCAT(" + String.join(", ", parts) + "), 256)";
        return "UNHEX(LEFT(" + whole + ", " + 2 * RepeatedDigests.BYTES + "))";
    }

    /** SQL for bytes that are equal exactly when the index considers two values equal. */
    private String canonical(IndexSchema.Part part) {
        String value = part.sql();
        return switch (kind(part)) {
            case TEXT -> weights(value);
            // A cast cuts a double's own text to 22 characters, where JSON keeps all. Adding zero turns -0 into 0.
            case FLOATING -> "CAST(CAST(CAST(" + value + " AS DOUBLE) + 0e0 AS JSON) AS BINARY)";
            case ENUMERATED, BIT -> value + " + 0";
            case OTHER -> "IF(CHARSET(%s) = 'binary', CAST(%<s AS BINARY), %s)".formatted(value, weights(value));
            default -> "CAST(" + value + " AS BINARY)";
        };
    }

    /** The collation weights, less those of trailing spaces under a PAD SPACE collation (where '' = ' '). */
    private static String weights(String text) {
        return ("IF(LEFT(%s, 0) = ' ', TRIM(TRAILING WEIGHT_STRING(CONCAT(LEFT(%<s, 0), ' '))"
                        + " FROM WEIGHT_STRING(RTRIM(%<s))), WEIGHT_STRING(%<s))")
                .formatted(text);
    }

    private String shown(IndexSchema.Part part) {
        ValueKind kind = kind(part);
        return kind == ValueKind.BINARY || kind == ValueKind.BIT
                ? "CONCAT('0x', HEX(" + part.sql() + "))"
                : "CONVERT(" + part.sql() + " USING utf8mb4)";
    }

    private ValueKind kind(IndexSchema.Part part) {
        ColumnSchema column = part.column() == null ? null : table.schema().column(part.column());
        return column == null ? ValueKind.OTHER : ValueKind.of(column.type());
    }
}
