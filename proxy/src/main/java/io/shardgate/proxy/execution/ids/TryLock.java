package io.shardgate.proxy.execution.ids;

import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** For event loops, which must not wait for a lock that another thread holds during a query. */
final class TryLock {
    private TryLock() {}

    /** Does the work under the lock if that is free, and otherwise gives null. */
    static <T> @Nullable T call(ReentrantLock lock, Supplier<@Nullable T> work) {
        if (!lock.tryLock()) {
            return null;
        }
        try {
            return work.get();
        } finally {
            lock.unlock();
        }
    }
}
