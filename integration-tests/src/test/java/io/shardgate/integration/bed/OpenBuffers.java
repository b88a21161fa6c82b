package io.shardgate.integration.bed;

import io.netty.util.LeakPresenceDetector;

/**
 * Counts every Netty buffer of this JVM from allocation to release. The build names it in the system property {@code
 * io.netty.customResourceLeakDetector}. Netty's usual detector would only sample, and report after a collection.
 */
public final class OpenBuffers<T> extends LeakPresenceDetector<T> {
    private static volatile ResourceScope scope = new ResourceScope("tests");

    public OpenBuffers(Class<?> type, int samplingInterval) {
        super(type, samplingInterval);
    }

    /** Netty looks for both constructors. */
    public OpenBuffers(Class<?> type, int samplingInterval, long maxActive) {
        super(type, samplingInterval, maxActive);
    }

    static boolean exist() {
        return scope.hasOpenResources();
    }

    /** So that one leak fails one test. */
    static void forget() {
        scope = new ResourceScope("tests");
    }

    @Override
    protected ResourceScope currentScope() {
        return scope;
    }
}
