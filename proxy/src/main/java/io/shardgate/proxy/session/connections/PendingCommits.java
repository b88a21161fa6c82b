package io.shardgate.proxy.session.connections;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.vschema.Shard;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/**
 * Commits that were acknowledged to clients but that recovery has yet to apply on a shard. A read of that shard would
 * miss an acknowledged write, so sessions wait for these commits before they get a connection.
 */
final class PendingCommits {
    private static final long TIMEOUT_SECONDS = 5;

    private final Map<Shard, CompletableFuture<?>> byShard = new ConcurrentHashMap<>();

    void add(Shard shard, CompletableFuture<?> delivered) {
        CompletableFuture<?> all =
                byShard.merge(shard, delivered, (earlier, next) -> CompletableFuture.allOf(earlier, next));
        var unused = all.thenRun(() -> byShard.remove(shard, all));
    }

    boolean exist(Shard shard) {
        return !byShard.isEmpty() && byShard.containsKey(shard);
    }

    void await(Shard shard) {
        CompletableFuture<?> delivered = byShard.get(shard);
        if (delivered != null
                && !delivered
                        .thenApply(done -> true)
                        .completeOnTimeout(false, TIMEOUT_SECONDS, TimeUnit.SECONDS)
                        .join()) {
            throw ErrorCode.SHARD_UNAVAILABLE.error(
                    shard, "a commit on it is unfinished; see SHOW UNRESOLVED TRANSACTIONS");
        }
    }
}
