package io.shardgate.proxy.cluster.schema;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.cluster.schema.TableSample.Cell;
import io.shardgate.proxy.cluster.schema.TableSample.Part;
import io.shardgate.proxy.cluster.schema.TableSample.Run;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.semantics.catalog.TableSchema;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.support.Lists;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** Samples one shard's rows of a table, with a bounded amount of work however large it is. */
final class ShardSampler {
    private static final int MOST_SCANNED = 100_000;
    private static final int RANGES = 48;
    /** Never wait long for a metadata lock: the DDL ahead may be waiting for the client that needs the sample. */
    private static final String SELECT = "SELECT /*+ SET_VAR(lock_wait_timeout = 1) */ ";

    private final Connection connection;
    private final TableSchema table;
    private final String from;

    /** A range of primary key values, inclusive at both ends, with its estimated row count. */
    private record KeyRange(BigInteger low, BigInteger high, double rows) {}

    ShardSampler(Connection connection, String database, TableSchema table) {
        this.connection = connection;
        this.table = table;
        this.from = " FROM " + SqlTemplate.quote(database, table.name().name());
    }

    double size() throws SQLException {
        return estimate("");
    }

    Part sample(double size, int wanted) throws SQLException {
        // InnoDB's row estimate includes uncommitted rows, so the sample must see them too.
        connection.setTransactionIsolation(Connection.TRANSACTION_READ_UNCOMMITTED);
        Optional<ColumnSchema> key = table.leadingKeyColumn();
        if (size <= MOST_SCANNED) {
            return scan(size, wanted, key);
        }
        return key.isPresent() && key.get().type().isInteger()
                ? ranges(size, wanted, SqlTemplate.quote(key.get().name()))
                : ends(size, wanted, key);
    }

    /** A uniform random sample from a full scan. The LIMIT matters only if the size estimate is far too low. */
    private Part scan(double size, int wanted, Optional<ColumnSchema> key) throws SQLException {
        double chance = Math.min(1, wanted / Math.max(1, size));
        return independentRows(
                rows(" WHERE RAND(1) < " + chance + order(key, "") + " LIMIT " + wanted * 4), 1 / chance);
    }

    /** Samples only the start and end of a large table whose key isn't an integer, and so can't be bisected. */
    private Part ends(double size, int wanted, Optional<ColumnSchema> key) throws SQLException {
        String where = " WHERE RAND(1) < " + (double) wanted / MOST_SCANNED;
        List<List<Cell>> rows = new ArrayList<>(rows(where + order(key, "") + " LIMIT " + wanted / 2));
        if (key.isPresent()) {
            rows.addAll(
                    rows(where + order(key, " DESC") + " LIMIT " + wanted / 2).reversed());
        }
        return independentRows(rows, size / Math.max(1, rows.size()));
    }

    /** A stratified sample: the first rows of each of many key ranges, in proportion to the range's size. */
    private Part ranges(double size, int wanted, String key) throws SQLException {
        List<KeyRange> ranges = uncapped(evenRanges(size, key), size, key);
        double total = ranges.stream().mapToDouble(KeyRange::rows).sum();
        List<Run> runs = new ArrayList<>();
        for (KeyRange range : ranges) {
            double held = range.rows() * size / total;
            int limit = (int) Math.ceil(wanted * held / size);
            List<List<Cell>> rows =
                    rows(between(key, range.low(), range.high()) + " ORDER BY " + key + " LIMIT " + limit);
            if (!rows.isEmpty()) {
                runs.add(new Run(held / rows.size(), rows));
            }
        }
        return new Part(runs);
    }

    /** Repeatedly bisects the range with the most rows, so that a hot key ends up in a range of its own. */
    private List<KeyRange> evenRanges(double size, String key) throws SQLException {
        List<KeyRange> ranges = new ArrayList<>(Jdbc.query(
                connection,
                SELECT + "IFNULL(MIN(" + key + "), 0), IFNULL(MAX(" + key + "), 0)" + from,
                row -> new KeyRange(new BigInteger(row.getString(1)), new BigInteger(row.getString(2)), size)));
        for (int splits = 0; ranges.size() < RANGES && splits < RANGES + Long.SIZE; splits++) {
            Optional<KeyRange> fullest = ranges.stream()
                    .filter(range -> range.low().compareTo(range.high()) < 0)
                    .max(Comparator.comparingDouble(KeyRange::rows));
            if (fullest.isEmpty()) {
                break;
            }
            KeyRange range = fullest.get();
            BigInteger middle = range.low().add(range.high()).shiftRight(1);
            int position = ranges.indexOf(range);
            ranges.set(position, measure(key, range.low(), middle));
            ranges.add(position + 1, measure(key, middle.add(BigInteger.ONE), range.high()));
            ranges.removeIf(empty -> empty.rows() <= 1);
        }
        return ranges;
    }

    /**
     * Corrects InnoDB's range estimates, which are inflated for long ranges and capped at half the table. One uncapped
     * range is counted to measure the inflation, and the capped ranges share the rows that remain.
     */
    private List<KeyRange> uncapped(List<KeyRange> ranges, double size, String key) throws SQLException {
        List<KeyRange> capped = Lists.filter(ranges, range -> range.rows() >= size * 0.45);
        List<KeyRange> others = Lists.filter(ranges, range -> !capped.contains(range));
        Optional<KeyRange> counted = others.stream()
                .filter(range -> range.rows() <= MOST_SCANNED)
                .max(Comparator.comparingDouble(KeyRange::rows));
        if (capped.isEmpty() || counted.isEmpty()) {
            return ranges;
        }
        String count = SELECT + "COUNT(*)" + from
                + between(key, counted.get().low(), counted.get().high());
        double factor = Double.parseDouble(Jdbc.value(connection, count))
                / counted.get().rows();
        double left = Math.max(
                size / 4,
                size - factor * others.stream().mapToDouble(KeyRange::rows).sum());
        return Lists.map(
                ranges,
                range -> new KeyRange(
                        range.low(),
                        range.high(),
                        capped.contains(range) ? left / capped.size() : range.rows() * factor));
    }

    private KeyRange measure(String key, BigInteger low, BigInteger high) throws SQLException {
        // Without ORDER BY, the optimizer may choose a table scan, whose row estimate is the whole table.
        return new KeyRange(low, high, estimate(" USE INDEX (PRIMARY)" + between(key, low, high) + " ORDER BY " + key));
    }

    private double estimate(String clauses) throws SQLException {
        String sql = "EXPLAIN FORMAT=TRADITIONAL " + SELECT + "1" + from + clauses;
        return Jdbc.firstRow(connection, sql, row -> row.getDouble("rows"));
    }

    private List<List<Cell>> rows(String clauses) throws SQLException {
        String cells = Lists.join(", ", table.columns(), ShardSampler::cell);
        return Jdbc.query(connection, SELECT + cells + from + clauses, this::cells);
    }

    private static String cell(ColumnSchema column) {
        String name = SqlTemplate.quote(column.name());
        String value = column.type().charset() == null ? name : "CONVERT(" + name + " USING utf8mb4)";
        return "LENGTH(%1$s), IF(LENGTH(%1$s) > %2$d, CRC32(%1$s), CAST(%3$s AS BINARY))"
                .formatted(name, TableSample.LONGEST_VALUE, value);
    }

    private List<Cell> cells(ResultSet row) throws SQLException {
        List<Cell> cells = new ArrayList<>();
        for (int column = 0; column < table.columns().size(); column++) {
            byte[] bytes = row.getBytes(2 * column + 2);
            cells.add(new Cell(row.getLong(2 * column + 1), bytes == null ? null : new String(bytes, ISO_8859_1)));
        }
        return cells;
    }

    private static Part independentRows(List<List<Cell>> rows, double weight) {
        return new Part(Lists.map(rows, row -> new Run(weight, List.of(row))));
    }

    private static String order(Optional<ColumnSchema> key, String direction) {
        return key.map(column -> " ORDER BY " + SqlTemplate.quote(column.name()) + direction)
                .orElse("");
    }

    private static String between(String key, BigInteger low, BigInteger high) {
        return " WHERE " + key + " BETWEEN " + low + " AND " + high;
    }
}
