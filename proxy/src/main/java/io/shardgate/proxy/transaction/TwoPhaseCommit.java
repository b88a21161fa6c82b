package io.shardgate.proxy.transaction;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.cluster.xa.BranchId;
import io.shardgate.proxy.cluster.xa.TransactionId;
import io.shardgate.proxy.transaction.recovery.InDoubtBranches;
import io.shardgate.proxy.transaction.snapshot.SnapshotGate;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.TableSet;
import io.shardgate.vschema.Shard;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;

/** The order of a two-phase commit's steps, and what a failure of each step means. */
final class TwoPhaseCommit {
    private final SnapshotGate gate;
    private final InDoubtBranches inDoubtBranches;
    private final BiConsumer<Shard, CompletableFuture<?>> pendingCommits;

    /** One transaction's connections. A step throws {@link SqlError} unless every shard confirms it. */
    interface Steps {
        /** Inserts the decision in the commit point's open transaction. */
        void insertDecision();

        void prepareBranches();

        void commitDecision();

        /** Returns the shards that didn't confirm, in place of throwing. */
        Set<Shard> commitBranches();

        void disconnect(Shard shard);
    }

    /** {@code pendingCommits} is told of each shard that lacks a commit which the client will hear succeeded. */
    TwoPhaseCommit(
            SnapshotGate gate,
            InDoubtBranches inDoubtBranches,
            BiConsumer<Shard, CompletableFuture<?>> pendingCommits) {
        this.gate = gate;
        this.inDoubtBranches = inDoubtBranches;
        this.pendingCommits = pendingCommits;
    }

    /** The caller must roll back after a failure, unless the error says that the outcome is unknown. */
    void run(
            TransactionId id,
            Shard commitPoint,
            Map<Shard, BranchId> branches,
            List<Shard> writers,
            TableSet written,
            Steps steps) {
        inDoubtBranches.commitStarted(id);
        try {
            // The decision comes first, as recovery rolls back a prepared branch that has no decision, not even a
            // locked one.
            steps.insertDecision();
            steps.prepareBranches();
            try (SnapshotGate.Commit passed = gate.enterToCommit(writers, written)) {
                commit(commitPoint, branches, steps);
            }
        } finally {
            inDoubtBranches.commitEnded(id);
        }
    }

    /** Recovery can finish a branch only after the connection that prepared it has closed. */
    private void commit(Shard commitPoint, Map<Shard, BranchId> branches, Steps steps) {
        try {
            steps.commitDecision();
        } catch (SqlError unconfirmed) {
            steps.disconnect(commitPoint);
            branches.forEach((shard, branch) -> {
                steps.disconnect(shard);
                inDoubtBranches.abandon(shard, branch);
            });
            throw ErrorCode.COMMIT_OUTCOME_UNKNOWN.error(commitPoint, unconfirmed.getMessage());
        }
        for (Shard shard : steps.commitBranches()) {
            steps.disconnect(shard);
            pendingCommits.accept(shard, inDoubtBranches.abandonCommitted(shard, requireNonNull(branches.get(shard))));
        }
    }
}
