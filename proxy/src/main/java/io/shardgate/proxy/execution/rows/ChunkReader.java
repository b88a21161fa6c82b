package io.shardgate.proxy.execution.rows;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.routing.plan.ValueKind;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.semantics.catalog.TableSchema;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.syntax.Locking;
import io.shardgate.routing.support.Lists;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Reads a table on one shard in chunks, in primary key order. A position is an SQL condition that selects the remaining
 * rows, so it can be stored as a checkpoint and resumed on any connection.
 */
public final class ChunkReader {
    /** The position before the first row. */
    public static final String START = "TRUE";

    /** The types whose literals compare in index order. An ENUM, for example, sorts by number but compares by label. */
    private static final Set<ValueKind> ORDERED = EnumSet.of(
            ValueKind.INTEGER,
            ValueKind.DECIMAL,
            ValueKind.TEXT,
            ValueKind.BINARY,
            ValueKind.TEMPORAL,
            ValueKind.TIMESTAMP);

    private final String table;
    private final List<ColumnSchema> key;
    private final int chunkRows;

    /** Each row has the selected items and then its primary key. {@code next} is empty after the last chunk. */
    public record Chunk(List<byte[] @Nullable []> rows, Optional<String> next) {}

    private ChunkReader(String table, List<ColumnSchema> key, int chunkRows) {
        this.table = table;
        this.key = key;
        this.chunkRows = chunkRows;
    }

    /** Empty unless the table has a primary key of exact numbers, strings or dates. */
    public static Optional<ChunkReader> of(TableSchema table, int chunkRows) {
        return table.primaryKey()
                .map(index ->
                        Lists.map(index.parts(), part -> requireNonNull(table.column(requireNonNull(part.column())))))
                .filter(key -> key.stream().allMatch(column -> ORDERED.contains(ValueKind.of(column.type()))))
                .map(key -> new ChunkReader(SqlTemplate.quote(table.name().name()), key, chunkRows));
    }

    /** Leaves the connection with the settings of {@link ExactValues#forLoading}, which positions are written for. */
    public Chunk read(ShardConnection connection, String items, String position, @Nullable Locking locking) {
        String keys = Lists.join(", ", key, ExactValues::selectKey);
        String order = Lists.join(", ", key, column -> SqlTemplate.quote(column.name()));
        String sql = "SELECT %s, %s FROM %s WHERE %s ORDER BY %s LIMIT %s %s"
                .formatted(items, keys, table, position, order, chunkRows, locking == null ? "" : locking.sql());
        connection.use(ExactValues.forLoading(connection.settings()));
        List<byte[] @Nullable []> rows = connection.query(sql);
        return new Chunk(rows, rows.size() < chunkRows ? Optional.empty() : Optional.of(after(rows.getLast())));
    }

    /** Compares column by column, as MySQL does no range scan for {@code (a, b) > (x, y)}. */
    private String after(byte[] @Nullable [] row) {
        List<KeyLiteral> last = ExactValues.keys(key, row, row.length - key.size());
        String condition = "FALSE";
        for (int index = key.size() - 1; index >= 0; index--) {
            condition = "(%1$s > %2$s OR %1$s = %2$s AND %3$s)"
                    .formatted(
                            SqlTemplate.quote(key.get(index).name()),
                            last.get(index).sql(),
                            condition);
        }
        return condition;
    }
}
