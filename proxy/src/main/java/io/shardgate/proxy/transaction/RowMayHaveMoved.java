package io.shardgate.proxy.transaction;

import io.shardgate.proxy.cluster.sidecar.RowArrivals;
import io.shardgate.vschema.Shard;
import java.util.Map;

/** A statement may have missed a row that was changing shards. What it wrote is undone, and it must run again. */
final class RowMayHaveMoved extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** The counts that a commit was raising at that moment. */
    final transient Map<Shard, RowArrivals> underWay;

    RowMayHaveMoved(Map<Shard, RowArrivals> underWay) {
        super(null, null, false, false);
        this.underWay = underWay;
    }
}
