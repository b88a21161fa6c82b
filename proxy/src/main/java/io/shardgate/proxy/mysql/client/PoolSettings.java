package io.shardgate.proxy.mysql.client;

import java.time.Duration;

/**
 * The limits of one shard's pool.
 *
 * @param reserve how many of {@code maxSize} are only for callers that already hold a connection
 * @param silenceTimeout how long proxy and server may wait for each other before the link counts as dead
 * @param statementCacheSize prepared statements kept on each connection
 */
public record PoolSettings(
        int maxSize,
        int reserve,
        Duration idleTimeout,
        Duration maxLifetime,
        Duration connectTimeout,
        Duration acquireTimeout,
        Duration silenceTimeout,
        int statementCacheSize) {
    public PoolSettings {
        if (reserve < 0 || reserve >= maxSize) {
            throw new IllegalArgumentException("a pool's reserve must be from 0 to one less than its size");
        }
        if (statementCacheSize < 1) {
            throw new IllegalArgumentException("the statement cache must hold at least one statement");
        }
    }
}
