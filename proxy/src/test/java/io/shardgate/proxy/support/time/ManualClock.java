package io.shardgate.proxy.support.time;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;

/** A clock that stands still until a test advances it. */
public final class ManualClock implements Clock {
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private final ReentrantLock lock = new ReentrantLock();
    private final Condition changed = lock.newCondition();
    private final List<Long> wakeUpTimes = new ArrayList<>();

    /** Negative, as {@link System#nanoTime} may be, to expose code that takes 0 for "long ago". */
    private long now = -Duration.ofDays(1).toNanos();

    @Override
    public long nanos() {
        lock.lock();
        try {
            return now;
        } finally {
            lock.unlock();
        }
    }

    /** Returns once the test has advanced the clock by {@code duration}. */
    @Override
    public void sleep(Duration duration) throws InterruptedException {
        lock.lock();
        Long wakeUp = now + duration.toNanos();
        try {
            wakeUpTimes.add(wakeUp);
            changed.signalAll();
            while (now < wakeUp) {
                changed.await();
            }
        } finally {
            wakeUpTimes.remove(wakeUp);
            changed.signalAll();
            lock.unlock();
        }
    }

    public void advance(Duration duration) {
        lock.lock();
        try {
            now += duration.toNanos();
            changed.signalAll();
        } finally {
            lock.unlock();
        }
    }

    /** Waits until exactly {@code count} threads sleep with their wake-up time still ahead. */
    public void awaitSleepers(int count) throws InterruptedException {
        lock.lock();
        try {
            while (wakeUpTimes.stream().filter(wakeUp -> wakeUp > now).count() != count) {
                if (!changed.await(PATIENCE.toSeconds(), TimeUnit.SECONDS)) {
                    throw new AssertionError("expected " + count + " sleepers, but have " + wakeUpTimes);
                }
            }
        } finally {
            lock.unlock();
        }
    }
}
