package io.shardgate.proxy.transaction;

import static java.util.stream.Collectors.toSet;

import io.shardgate.proxy.session.connections.SessionConnections;
import io.shardgate.proxy.transaction.snapshot.EagerSnapshotPolicy;
import io.shardgate.vschema.Shard;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Chooses the snapshots that one transaction opens ahead of need, and tells the {@link EagerSnapshotPolicy} how it went. */
final class SpareSnapshots {
    private final TransactionServices services;
    private final SessionConnections connections;
    private final @Nullable Refusal previous;
    private final Set<Shard> read = new HashSet<>();
    private final Set<Shard> counted = new HashSet<>();
    private int shape;
    private boolean refused;

    /** The shards that a refused transaction needed, which its retry will need too. */
    record Refusal(int shape, Set<Shard> shards) {}

    /** {@code previous} is set if the session's last transaction was refused. */
    SpareSnapshots(TransactionServices services, SessionConnections connections, @Nullable Refusal previous) {
        this.services = services;
        this.connections = connections;
        this.previous = previous;
    }

    /** The shards that are worth waiting for at the first read, as it looks like the start of a retry. */
    Set<Shard> ofRetry(int firstShape) {
        return previous != null && previous.shape() == firstShape ? previous.shards() : Set.of();
    }

    /** As {@link #ofRetry}, where the first read's shape isn't known yet. */
    Set<Shard> ofLastRefusal() {
        return previous == null ? Set.of() : previous.shards();
    }

    List<Shard> likely(int firstShape) {
        return services.eagerSnapshots().aheadOfNeed(firstShape, services.allShards());
    }

    /** Takes an idle connection, if the pool can spare one. Never waits. */
    boolean tryAcquire(Shard shard) {
        if (connections.held(shard) != null) {
            return true;
        }
        if (!services.eagerSnapshots().tryTakeSpare(shard, services.mostSpares())) {
            return false;
        }
        counted.add(shard);
        boolean acquired = connections.tryAcquire(shard) != null;
        if (!acquired) {
            used(shard);
        }
        return acquired;
    }

    void willRead(List<Shard> shards, int statementShape) {
        shape = read.isEmpty() ? statementShape : shape;
        read.addAll(shards);
    }

    /** The shard's connection is no longer a spare. */
    void used(Shard shard) {
        if (counted.remove(shard)) {
            services.eagerSnapshots().returnSpare(shard);
        }
    }

    void refused() {
        refused = true;
    }

    @Nullable
    Refusal ended(boolean refreshed) {
        List.copyOf(counted).forEach(this::used);
        if (!read.isEmpty()) {
            services.eagerSnapshots()
                    .ended(
                            shape,
                            read,
                            refused
                                    ? EagerSnapshotPolicy.Outcome.REFUSED
                                    : refreshed
                                            ? EagerSnapshotPolicy.Outcome.REFRESHED
                                            : EagerSnapshotPolicy.Outcome.PLAIN);
        }
        return refused
                ? new Refusal(
                        shape,
                        Stream.concat(read.stream(), ofRetry(shape).stream()).collect(toSet()))
                : null;
    }
}
