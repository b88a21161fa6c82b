package io.shardgate.proxy.app.cli;

import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

/**
 * Runs a full collection when the heap has grown. Newer JDKs' serial collector lets garbage fill the old generation up to
 * -Xmx first, so a proxy that needs 100 MB would come to hold a quarter of the machine's memory. The concurrent collectors
 * avoid the pause, but need much more memory. It has a platform thread, as busy statements can delay a virtual one.
 */
final class HeapTrimmer {
    private static final long CHECK_MILLIS = 200;
    private static final long LEEWAY_BYTES = 16 << 20;

    private long trimmedBytes = Runtime.getRuntime().totalMemory();

    private HeapTrimmer() {}

    /** Only where the launcher has chosen the collector. */
    static void startIfAsked() {
        if (Boolean.getBoolean("shardgate.trimHeap")) {
            var unused = Executors.newSingleThreadScheduledExecutor(
                            Thread.ofPlatform().name("shardgate-heap").daemon().factory())
                    .scheduleWithFixedDelay(
                            new HeapTrimmer()::check, CHECK_MILLIS, CHECK_MILLIS, TimeUnit.MILLISECONDS);
        }
    }

    private void check() {
        if (Runtime.getRuntime().totalMemory() > trimmedBytes + trimmedBytes / 4 + LEEWAY_BYTES) {
            System.gc();
            trimmedBytes = Runtime.getRuntime().totalMemory();
        }
    }
}
