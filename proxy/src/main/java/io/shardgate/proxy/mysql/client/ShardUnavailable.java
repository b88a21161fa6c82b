package io.shardgate.proxy.mysql.client;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import org.jspecify.annotations.Nullable;

/** A shard couldn't be reached, or its connection was lost, in which case a statement sent may or may not have run. */
public final class ShardUnavailable extends SqlError {
    private static final long serialVersionUID = 1L;

    private final String shard;

    public ShardUnavailable(String shard, @Nullable String reason) {
        super(ErrorCode.SHARD_UNAVAILABLE.error(shard, String.valueOf(reason)));
        this.shard = shard;
    }

    public String shard() {
        return shard;
    }
}
