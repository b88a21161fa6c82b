package io.shardgate.proxy.execution;

import io.shardgate.proxy.mysql.client.Reply;
import io.shardgate.proxy.mysql.protocol.ColumnDefinition;
import io.shardgate.proxy.mysql.protocol.FieldType;
import io.shardgate.proxy.mysql.protocol.Row;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.support.metrics.StatementListener;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.explain.PlanOutline;
import io.shardgate.vschema.Shard;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One query's results from several shards, with one set of column types. A shard whose own plan uses a temporary table
 * reports narrower integer types, which take fewer bytes in a binary row.
 */
final class ShardRows {
    private final List<ShardConnection> connections;
    private final List<Reply.Rows> results;
    private final boolean binary;
    private final List<ColumnDefinition> columns;
    private final BitSet widened = new BitSet();
    private final long[] rowCounts;
    private final long[] bytes;

    ShardRows(List<ShardConnection> connections, List<Reply.Rows> results, boolean binary) {
        this.connections = connections;
        this.results = results;
        this.binary = binary;
        this.rowCounts = new long[results.size()];
        this.bytes = new long[results.size()];
        this.columns = new ArrayList<>(results.getFirst().columns());
        for (int shard = 1; shard < results.size(); shard++) {
            reconcile(shard);
        }
        for (int shard = 0; binary && shard < results.size(); shard++) {
            List<ColumnDefinition> own = results.get(shard).columns();
            widened.set(
                    shard,
                    IntStream.range(0, own.size()).anyMatch(index -> isNarrower(own.get(index), columns.get(index))));
        }
    }

    private void reconcile(int shard) {
        List<ColumnDefinition> other = results.get(shard).columns();
        for (int index = 0; index < Math.max(columns.size(), other.size()); index++) {
            if (other.size() != columns.size()
                    || (!Arrays.equals(
                                    columns.get(index).name(), other.get(index).name())
                            && isStored(other.get(index)))
                    || (binary && !lieAlike(columns.get(index), other.get(index)))) {
                throw ErrorCode.SHARDS_DISAGREE.error(
                        connections.getFirst().shard(), connections.get(shard).shard());
            }
            if (isNarrower(columns.get(index), other.get(index))) {
                columns.set(index, other.get(index));
            }
        }
    }

    private static boolean isStored(ColumnDefinition column) {
        return column.originalTable().length > 0;
    }

    private static boolean lieAlike(ColumnDefinition one, ColumnDefinition other) {
        return (FieldType.isInteger(one.type()) && FieldType.isInteger(other.type()))
                || FieldType.width(one.type()) == FieldType.width(other.type());
    }

    private static boolean isNarrower(ColumnDefinition one, ColumnDefinition other) {
        return FieldType.isInteger(one.type())
                && FieldType.isInteger(other.type())
                && FieldType.width(one.type()) < FieldType.width(other.type());
    }

    List<ColumnDefinition> columns() {
        return columns;
    }

    boolean binary() {
        return binary;
    }

    int shardCount() {
        return results.size();
    }

    Shard shard(int shard) {
        return connections.get(shard).shard();
    }

    byte @Nullable [] next(int shard) {
        byte[] row = results.get(shard).next();
        if (row != null) {
            rowCounts[shard]++;
            bytes[shard] += row.length;
        }
        return row == null || !widened.get(shard)
                ? row
                : widen(row, results.get(shard).columns());
    }

    void report(StatementListener listener, long startNanos) {
        for (int shard = 0; shard < results.size(); shard++) {
            listener.read(PlanOutline.RESULT, shard(shard), rowCounts[shard], bytes[shard], startNanos);
        }
    }

    RowSource concatenated() {
        return new RowSource() {
            private int shard;

            @Override
            public byte @Nullable [] next() {
                for (; shard < results.size(); shard++) {
                    byte[] row = ShardRows.this.next(shard);
                    if (row != null) {
                        return row;
                    }
                }
                return null;
            }
        };
    }

    private byte[] widen(byte[] row, List<ColumnDefinition> own) {
        byte[] @Nullable [] cells = Row.cells(row, own, true);
        for (int index = 0; index < cells.length; index++) {
            byte[] cell = cells[index];
            if (cell != null && isNarrower(own.get(index), columns.get(index))) {
                byte[] wide =
                        Arrays.copyOf(cell, FieldType.width(columns.get(index).type()));
                boolean negative = !own.get(index).isUnsigned() && cell[cell.length - 1] < 0;
                Arrays.fill(wide, cell.length, wide.length, (byte) (negative ? -1 : 0));
                cells[index] = wide;
            }
        }
        return Row.of(cells, columns, true);
    }
}
