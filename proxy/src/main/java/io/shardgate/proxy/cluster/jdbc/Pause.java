package io.shardgate.proxy.cluster.jdbc;

import io.shardgate.proxy.mysql.net.Transport;
import io.shardgate.routing.error.ErrorCode;
import java.time.Duration;

/** A sleep that ends with MySQL's "query interrupted" error if its thread is interrupted. */
public final class Pause {
    private Pause() {}

    public static void of(Duration duration) {
        Transport.requireOffEventLoop("a pause");
        try {
            Thread.sleep(duration);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw ErrorCode.QUERY_INTERRUPTED.error();
        }
    }
}
