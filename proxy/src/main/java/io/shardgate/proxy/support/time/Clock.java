package io.shardgate.proxy.support.time;

import java.time.Duration;

/** Monotonic time. Code that is given a clock can be tested without waiting. */
public interface Clock {
    Clock SYSTEM = new Clock() {
        @Override
        public long nanos() {
            return System.nanoTime();
        }

        @Override
        public void sleep(Duration duration) throws InterruptedException {
            Thread.sleep(duration);
        }
    };

    /** As with {@link System#nanoTime}, only the difference between two readings has a meaning. */
    long nanos();

    void sleep(Duration duration) throws InterruptedException;
}
