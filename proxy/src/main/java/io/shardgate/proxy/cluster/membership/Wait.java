package io.shardgate.proxy.cluster.membership;

import io.shardgate.vschema.Shard;
import java.time.Duration;
import java.util.function.Predicate;

/**
 * How a caller waits for the other proxies.
 *
 * @param limit after this long the caller gets a retryable error
 * @param shards where an expelled proxy must have been fenced; elsewhere one attempt is enough, as a server may be down
 * @param check runs every few milliseconds, and may throw to end the wait
 */
public record Wait(Duration limit, Predicate<Shard> shards, Runnable check) {
    public static final Wait DEFAULT = new Wait(Duration.ofSeconds(30), shard -> true, () -> {});

    public Wait upTo(Duration newLimit) {
        return new Wait(newLimit, shards, check);
    }

    public Wait on(Predicate<Shard> newShards) {
        return new Wait(limit, newShards, check);
    }

    public Wait checking(Runnable newCheck) {
        return new Wait(limit, shards, newCheck);
    }
}
