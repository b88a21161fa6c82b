package io.shardgate.proxy.mysql.server;

import io.netty.channel.EventLoop;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Disconnects a client after wait_timeout. One timer rechecks the idle time, so commands needn't reschedule it. */
final class IdleTimer {
    private final EventLoop loop;
    private final Runnable onExpiry;
    private @Nullable ScheduledFuture<?> check;
    private long limitSeconds;
    private long idleSinceNanos;
    private boolean idle;

    IdleTimer(EventLoop loop, Runnable onExpiry) {
        this.loop = loop;
        this.onExpiry = onExpiry;
    }

    void busy() {
        idle = false;
    }

    void idle(long seconds) {
        idle = true;
        idleSinceNanos = System.nanoTime();
        if (seconds != limitSeconds) {
            limitSeconds = seconds;
            cancel();
            checkAgain();
        }
    }

    void cancel() {
        if (check != null) {
            check.cancel(false);
        }
    }

    private void checkAgain() {
        long leftNanos = TimeUnit.SECONDS.toNanos(limitSeconds) - (idle ? System.nanoTime() - idleSinceNanos : 0);
        if (leftNanos > 0) {
            check = loop.schedule(this::checkAgain, leftNanos, TimeUnit.NANOSECONDS);
        } else {
            onExpiry.run();
        }
    }
}
