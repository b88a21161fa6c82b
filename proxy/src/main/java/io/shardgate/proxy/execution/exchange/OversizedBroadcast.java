package io.shardgate.proxy.execution.exchange;

/** An input that was to be copied to every shard has proved far larger than estimated. */
final class OversizedBroadcast extends RuntimeException {
    private static final long serialVersionUID = 1L;

    OversizedBroadcast() {
        super(null, null, false, false);
    }
}
