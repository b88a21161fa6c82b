package io.shardgate.proxy.mysql.client;

import io.netty.channel.EventLoop;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A caller's place in a server's queue. Its {@link ServerShare}'s lock guards it. */
final class Waiter {
    final ShardPool pool;
    final EventLoop loop;
    final boolean foundRows;
    final @Nullable Object preferredAttachment;
    final HeldConnections holding;

    /** Wakes the caller, for whatever reason. */
    final CompletableFuture<Boolean> over = new CompletableFuture<>();

    boolean served;

    /** Null if, being served, it is to open one. */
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
