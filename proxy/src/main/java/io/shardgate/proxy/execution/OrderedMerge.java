package io.shardgate.proxy.execution;

import io.shardgate.proxy.mysql.protocol.Row;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.Combination;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/** Merges shards' sorted rows by their hidden sort keys, holding one row of each shard at a time. */
final class OrderedMerge implements RowSource {
    private final ShardRows shards;
    private final int visible;
    private final Comparator<Head> byKeys;
    private final PriorityQueue<Head> heads;
    private @Nullable Head taken;

    private record Head(int shard, byte[] row, byte[] @Nullable [] cells) {}

    /** The keys' columns follow the {@code visible} ones. */
    OrderedMerge(ShardRows shards, List<Combination.SortKey> keys, int visible, KeyOrder order) {
        this.shards = shards;
        this.visible = visible;
        this.byKeys = (left, right) -> order.compare(keys, left.cells(), right.cells(), visible);
        this.heads = new PriorityQueue<>(shards.shardCount(), byKeys.thenComparingInt(Head::shard));
        for (int shard = 0; shard < shards.shardCount(); shard++) {
            advance(shard, null);
        }
    }

    @Override
    public byte @Nullable [] next() {
        Head head = take();
        return head == null ? null : Row.keepFirst(visible, head.row(), shards.columns(), shards.binary());
    }

    /** As {@link #next}, but all the row's cells, the hidden ones too. */
    byte @Nullable [] @Nullable [] nextCells() {
        Head head = take();
        return head == null ? null : head.cells().clone();
    }

    private @Nullable Head take() {
        if (taken != null) {
            advance(taken.shard(), taken);
        }
        taken = heads.poll();
        return taken;
    }

    private void advance(int shard, @Nullable Head previous) {
        byte[] row = shards.next(shard);
        if (row != null) {
            Head head = new Head(shard, row, Row.cells(row, shards.columns(), shards.binary()));
            if (previous != null && byKeys.compare(previous, head) > 0) {
                throw ErrorCode.UNSUPPORTED.error(
                        "merging an order that the sort keys of shard " + shards.shard(shard) + " don't explain");
            }
            heads.add(head);
        }
    }
}
