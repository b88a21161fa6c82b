package io.shardgate.proxy.cluster.jdbc;

import io.shardgate.routing.error.ErrorCode;
import java.time.Duration;

/** Waits out a lease. */
public final class Pause {
    private Pause() {}

    public static void of(Duration duration) {
        try {
            Thread.sleep(duration);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw ErrorCode.QUERY_INTERRUPTED.error();
        }
    }
}
