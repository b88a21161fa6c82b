package io.shardgate.proxy.transaction.recovery;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.cluster.ControlPlane;
import io.shardgate.proxy.cluster.jdbc.ServerThreads;
import io.shardgate.proxy.cluster.xa.BranchId;
import io.shardgate.proxy.cluster.xa.CommitLog;
import io.shardgate.proxy.cluster.xa.InnodbTransactions;
import io.shardgate.proxy.cluster.xa.PreparedBranches;
import io.shardgate.proxy.cluster.xa.TransactionId;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.mysql.client.ServerThread;
import io.shardgate.routing.error.SqlError;
import io.shardgate.vschema.Shard;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Commits or rolls back the in-doubt branches of one server, as their commit points decided. */
final class BranchResolver {
    private static final Logger LOG = LoggerFactory.getLogger(BranchResolver.class);
    private static final long POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(900);

    private final Recovery recovery;
    private final ControlPlane control;
    private final Server server;
    private final List<Shard> shards;
    private final Duration takeoverAfter;
    private final PreparedBranches branches;
    private final ListingSchedule schedule;
    private final Map<BranchId, InDoubtBranch> inDoubt = new HashMap<>();
    private final Map<BranchId, String> reported = new HashMap<>();
    private long nextPoll = System.nanoTime();
    private boolean failing;

    BranchResolver(Recovery recovery, ControlPlane control, Server server, List<Shard> shards, Duration takeoverAfter) {
        this.recovery = recovery;
        this.control = control;
        this.server = server;
        this.shards = shards;
        this.takeoverAfter = takeoverAfter;
        branches = recovery.branches();
        schedule = new ListingSchedule(takeoverAfter.dividedBy(5), System.nanoTime());
    }

    void run() {
        try {
            takeUpAbandoned();
            if (schedule.isDue(System.nanoTime())
                    || shards.stream().anyMatch(recovery.inDoubtBranches()::awaitsListing)) {
                list();
            }
            if (!inDoubt.isEmpty() || System.nanoTime() - nextPoll >= 0) {
                poll();
            }
            failing = false;
        } catch (SQLException e) {
            if (recovery.isReplaced()) {
                return;
            }
            // The server may come back from a crash, with branches that were prepared then.
            schedule.listNow(System.nanoTime());
            if (!failing && !Thread.currentThread().isInterrupted()) {
                LOG.warn("Cannot look for unfinished commits on {}: {}", server.address(), e.getMessage());
            }
            failing = true;
        }
    }

    /** Tracks the branches that this proxy has abandoned, without XA RECOVER, which is unsafe while their connections close. */
    private void takeUpAbandoned() {
        for (Shard shard : shards) {
            for (BranchId branch : recovery.inDoubtBranches().awaited(shard)) {
                if (follow(branch)) {
                    schedule.listSoon(System.nanoTime());
                }
            }
        }
    }

    /** Starts to track a branch, and returns true, unless it is tracked already or this proxy is still committing it. */
    private boolean follow(BranchId branch) {
        return !recovery.inDoubtBranches().isCommitting(branch.transaction())
                && inDoubt.putIfAbsent(branch, new InDoubtBranch(branch.connection(), takeoverAfter, System.nanoTime()))
                        == null;
    }

    private void list() throws SQLException {
        long startedAt = System.nanoTime();
        Set<BranchId> prepared = new HashSet<>(branches.list(server));
        if (readsAreWaiting()) {
            // Waiting reads resume when no branch is listed, and a single listing can miss one.
            prepared.addAll(branches.list(server));
        }
        if (recovery.isReplaced()) {
            return;
        }
        inDoubt.keySet().retainAll(prepared);
        reported.keySet().retainAll(prepared);
        inDoubt.values().forEach(InDoubtBranch::listedAgain);
        boolean lingering = !inDoubt.isEmpty();
        for (Shard shard : shards) {
            List<BranchId> found = recovery.on(shard, prepared);
            recovery.inDoubtBranches().scanned(shard, startedAt, found);
            found.forEach(this::follow);
        }
        schedule.listed(System.nanoTime(), lingering || readsAreWaiting());
    }

    private boolean readsAreWaiting() {
        return !shards.stream()
                .allMatch(shard -> recovery.inDoubtBranches().isSettledSince(shard, System.nanoTime())
                        && recovery.inDoubtBranches().inheritsNothingSince(shard, System.nanoTime()));
    }

    private void poll() throws SQLException {
        String run = inDoubt.isEmpty() ? null : branches.run(server);
        InnodbTransactions reading = branches.transactions(server);
        nextPoll = System.nanoTime() + POLL_NANOS;
        schedule.observe(reading, System.nanoTime());
        if (run == null) {
            return;
        }
        Set<Long> connections = branches.connections(server);
        boolean attempted = false;
        for (Map.Entry<BranchId, InDoubtBranch> entry : inDoubt.entrySet()) {
            BranchId branch = entry.getKey();
            InDoubtBranch.Step step =
                    entry.getValue().next(reading, connections.contains(branch.connection()), System.nanoTime());
            if (step != InDoubtBranch.Step.WAIT && attend(branch, new ServerThread(run, branch.connection()), step)) {
                entry.getValue().attempted();
                attempted = true;
            }
        }
        if (attempted) {
            list();
        }
    }

    /** Tries to resolve the branch. Returns true if the next listing should no longer show it. */
    private boolean attend(BranchId branch, ServerThread owner, InDoubtBranch.Step step) {
        Shard shard = recovery.shardOf(branch);
        try {
            return resolve(branch, shard, owner, step);
        } catch (SQLException | SqlError e) {
            String reason = String.valueOf(e.getMessage());
            if (!reason.equals(reported.put(branch, reason))) {
                LOG.warn("Transaction {} stays in doubt on {}: {}", branch.transaction(), shard, reason);
            }
            return false;
        }
    }

    private boolean resolve(BranchId branch, Shard shard, ServerThread owner, InDoubtBranch.Step step)
            throws SQLException {
        TransactionId id = branch.transaction();
        CommitLog.Outcome outcome = recovery.outcome(id);
        if (outcome == CommitLog.Outcome.PREPARE) {
            if (requireNonNull(inDoubt.get(branch)).isOverdue(System.nanoTime())) {
                takeOverDecision(id);
            }
            return false;
        }
        if (step != InDoubtBranch.Step.TAKE_OVER) {
            boolean commit = outcome == CommitLog.Outcome.COMMIT;
            if (commit) {
                recovery.keepDecision(id);
            }
            if (branches.finish(server, branch, commit)) {
                LOG.info("Recovered transaction {} on {}: {}", id, shard, outcome);
                return true;
            }
        }
        if (step == InDoubtBranch.Step.FINISH || !branches.list(server).contains(branch)) {
            return true;
        }
        takeOver(id, server, owner);
        return false;
    }

    private void takeOverDecision(TransactionId id) throws SQLException {
        Server deciding = recovery.decidingServer(id);
        String run = branches.run(deciding);
        // The decision is still locked, so the server hasn't restarted and the connection id is still valid.
        if (recovery.outcome(id) == CommitLog.Outcome.PREPARE) {
            takeOver(id, deciding, new ServerThread(run, id.commitPointConnection()));
        }
    }

    private void takeOver(TransactionId id, Server on, ServerThread thread) throws SQLException {
        LOG.warn(
                "The proxy of transaction {} has stalled; killing its connection {} on {}",
                id,
                thread.id(),
                on.address());
        ServerThreads.kill(control.pools(), on, ServerThreads.Kill.CONNECTION, thread);
    }
}
