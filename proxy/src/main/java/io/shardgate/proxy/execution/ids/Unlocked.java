package io.shardgate.proxy.execution.ids;

import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** For event loops, which can't wait for a lock that is held across a visit to a server. */
final class Unlocked {
    private Unlocked() {}

    /** Does the work under the lock if that is free, and otherwise gives null. */
    static <T> @Nullable T tryGet(ReentrantLock lock, Supplier<@Nullable T> work) {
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
