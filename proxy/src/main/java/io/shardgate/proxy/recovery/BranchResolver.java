package io.shardgate.proxy.recovery;

import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.control.BranchId;
import io.shardgate.proxy.control.ControlPlane;
import io.shardgate.proxy.control.Decisions;
import io.shardgate.proxy.control.PreparedBranches;
import io.shardgate.proxy.control.TransactionId;
import io.shardgate.routing.error.SqlError;
import io.shardgate.vschema.Shard;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Commits or rolls back the prepared branches of one server, as their first shards decided. */
final class BranchResolver {
    private static final Logger LOG = LoggerFactory.getLogger(BranchResolver.class);
    /**
     * How long a branch is left to a connection with its owner's id. A closing connection gives its branch up in
     * several steps, and must not be overtaken. After a restart, though, the id is someone else's.
     */
    private static final long OWNER_GRACE_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final Recovery recovery;
    private final ControlPlane control;
    private final Server server;
    private final List<Shard> shards;
    private final long takeoverNanos;
    private final PreparedBranches branches;
    private final Map<BranchId, Watched> watched = new HashMap<>();
    private boolean failing;

    private static final class Watched {
        final long firstSeen = System.nanoTime();
        long graceStart = firstSeen;

        @Nullable
        String reported;
    }

    BranchResolver(Recovery recovery, ControlPlane control, Server server, List<Shard> shards, Duration takeoverAfter) {
        this.recovery = recovery;
        this.control = control;
        this.server = server;
        this.shards = shards;
        takeoverNanos = takeoverAfter.toNanos();
        branches = new PreparedBranches(control.pools(), server);
    }

    void run() {
        Doubts doubts = recovery.doubts();
        try {
            long startedAt = System.nanoTime();
            Map<BranchId, Shard> orphans = new HashMap<>();
            Map<Shard, List<BranchId>> found = recovery.preparedOn(server);
            if (recovery.isReplaced()) {
                return;
            }
            found.forEach((shard, prepared) -> {
                doubts.scanned(shard, startedAt, prepared);
                prepared.stream()
                        .filter(branch -> !doubts.isCommitting(branch.transaction()))
                        .forEach(branch -> orphans.put(branch, shard));
            });
            watched.keySet().retainAll(orphans.keySet());
            if (!orphans.isEmpty()) {
                Set<Long> connections = branches.connections();
                orphans.forEach((branch, shard) -> attend(branch, shard, connections.contains(branch.connection())));
            }
            failing = false;
        } catch (SQLException e) {
            if (recovery.isReplaced()) {
                return;
            }
            shards.forEach(doubts::scanFailed);
            if (!failing && !Thread.currentThread().isInterrupted()) {
                LOG.warn("Cannot look for unfinished commits on {}: {}", server.address(), e.getMessage());
            }
            failing = true;
        }
    }

    private void attend(BranchId branch, Shard shard, boolean ownerMayLive) {
        Watched state = watched.computeIfAbsent(branch, unseen -> new Watched());
        if (ownerMayLive && System.nanoTime() - state.graceStart < OWNER_GRACE_NANOS) {
            return;
        }
        try {
            resolve(branch, shard, state);
        } catch (SQLException | SqlError e) {
            if (!Objects.equals(state.reported, e.getMessage())) {
                LOG.warn("Transaction {} stays in doubt on {}: {}", branch.transaction(), shard, e.getMessage());
            }
            state.reported = e.getMessage();
        }
    }

    /**
     * A connection is killed only while it provably holds the transaction, so its id can't be from before a restart.
     */
    private void resolve(BranchId branch, Shard shard, Watched state) throws SQLException {
        TransactionId id = branch.transaction();
        boolean overdue = System.nanoTime() - state.firstSeen > takeoverNanos;
        Decisions.Outcome outcome = recovery.outcome(id);
        if (outcome == Decisions.Outcome.PREPARE) {
            if (overdue) {
                takeOver(id, recovery.firstShard(id), id.firstConnection());
            }
        } else if (branches.finish(branch, outcome == Decisions.Outcome.COMMIT)) {
            LOG.info("Recovered transaction {} on {}: {}", id, shard, outcome);
        } else if (overdue && branches.list().contains(branch)) {
            takeOver(id, shard, branch.connection());
            state.graceStart = System.nanoTime();
        }
    }

    private void takeOver(TransactionId id, Shard shard, long connection) {
        LOG.warn("The proxy of transaction {} has stalled; killing its connection {} on {}", id, connection, shard);
        control.killConnection(shard, connection);
    }
}
