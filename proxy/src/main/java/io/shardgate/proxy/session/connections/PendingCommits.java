package io.shardgate.proxy.session.connections;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.vschema.Shard;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/**
 * The commits that clients have been told of, and that recovery has yet to deliver to a shard. Until it has, a read
 * there would miss an acknowledged write, so nobody gets a connection.
 */
final class PendingCommits {
    private static final long PATIENCE_SECONDS = 5;

    private final Map<Shard, CompletableFuture<?>> owed = new ConcurrentHashMap<>();

    void add(Shard shard, CompletableFuture<?> delivered) {
        CompletableFuture<?> all =
                owed.merge(shard, delivered, (earlier, next) -> CompletableFuture.allOf(earlier, next));
        var unused = all.thenRun(() -> owed.remove(shard, all));
    }

    boolean exist(Shard shard) {
        return !owed.isEmpty() && owed.containsKey(shard);
    }

    void await(Shard shard) {
        CompletableFuture<?> delivered = owed.get(shard);
        if (delivered != null
                && !delivered
                        .thenApply(done -> true)
                        .completeOnTimeout(false, PATIENCE_SECONDS, TimeUnit.SECONDS)
                        .join()) {
            throw ErrorCode.SHARD_UNAVAILABLE.error(
                    shard, "a commit on it is unfinished; see SHOW UNRESOLVED TRANSACTIONS");
        }
    }
}
