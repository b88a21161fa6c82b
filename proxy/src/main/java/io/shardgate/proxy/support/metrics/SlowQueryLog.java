package io.shardgate.proxy.support.metrics;

import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs each slow statement. A separate thread writes the lines, because an event loop must not block on I/O. */
final class SlowQueryLog {
    private static final Logger LOG = LoggerFactory.getLogger("slow-query");
    private static final int MAX_QUEUED = 1000;

    private final ThreadPoolExecutor writer = new ThreadPoolExecutor(
            0,
            1,
            1,
            TimeUnit.MINUTES,
            new ArrayBlockingQueue<>(MAX_QUEUED),
            Thread.ofVirtual().factory(),
            new ThreadPoolExecutor.DiscardPolicy());

    void add(Monitor.Run run) {
        writer.execute(() -> LOG.warn(
                "ms={} tier={} shards={} rows={} error={} user={} keyspace={} sql={}",
                TimeUnit.NANOSECONDS.toMillis(run.nanos()),
                run.tier().label(),
                run.shards().size(),
                run.rows(),
                run.errorCode(),
                ShapeText.oneLine(run.user()),
                run.shape().key().keyspace(),
                run.shape().key().text()));
    }
}
