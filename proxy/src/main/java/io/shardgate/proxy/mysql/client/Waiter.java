package io.shardgate.proxy.mysql.client;

import io.netty.channel.EventLoop;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A caller's place in the queue for a server's connections. Guarded by the {@link ServerShare}'s lock. */
final class Waiter {
    final ShardPool pool;
    final EventLoop loop;
    final boolean foundRows;
    final @Nullable Object preferredAttachment;
    final HeldConnections holding;

    /** Completes when the waiter is served, times out or is cancelled. */
    final CompletableFuture<Boolean> done = new CompletableFuture<>();

    boolean served;

    /** The idle connection that the waiter was given. If null once served, the waiter must open a new connection. */
    @Nullable
    BackendConnection connection;

    Waiter(
            ShardPool pool,
            EventLoop loop,
            boolean foundRows,
            @Nullable Object preferredAttachment,
            HeldConnections holding) {
        this.pool = pool;
        this.loop = loop;
        this.foundRows = foundRows;
        this.preferredAttachment = preferredAttachment;
        this.holding = holding;
    }
}
