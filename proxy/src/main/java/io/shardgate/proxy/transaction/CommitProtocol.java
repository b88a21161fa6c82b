package io.shardgate.proxy.transaction;

import io.shardgate.proxy.cluster.xa.CommitLog;
import io.shardgate.proxy.cluster.xa.TransactionId;
import io.shardgate.proxy.mysql.client.ShardUnavailable;
import io.shardgate.proxy.mysql.protocol.ServerError;
import io.shardgate.proxy.transaction.recovery.InDoubtBranches;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Commits a transaction, in one phase if at most one shard wrote and otherwise in two, or rolls it back. Afterwards
 * each connection is closed, free, or has its COMMIT or ROLLBACK queued.
 */
final class CommitProtocol {
    private final TransactionServices transactionServices;
    /** Those that have yet to end, the first shard first. */
    private final List<Participant> remaining;

    CommitProtocol(TransactionServices transactionServices, Collection<Participant> participants) {
        this.transactionServices = transactionServices;
        remaining = new ArrayList<>(participants);
    }

    void rollback() {
        remaining.removeIf(participant -> !participant.connection().backend().isOpen());
        remaining.forEach(Participant::endRolledBackBranch);
        endRemaining(Participant::queueRollback, List.of());
    }

    /** Rolls back if it fails, unless the error says that the outcome is unknown. */
    void commit(MovedRows movedRows) {
        List<Participant> writers =
                remaining.stream().filter(Participant::wrote).toList();
        try {
            if (writers.size() > 1) {
                movedRows.announce(writers, transactionServices.stepTimeout());
                commitInTwoPhases(remaining.getFirst(), writers);
                transactionServices.commits().twoPhase().increment();
            } else if (writers.size() == 1) {
                commitInOnePhase(writers.getFirst());
                transactionServices.commits().onePhase().increment();
            } else {
                // Locks that were lost early may have let the client read what it should not have.
                require(endRemaining(Participant::queueCommit, List.of()));
            }
        } catch (RuntimeException e) {
            transactionServices.commits().failed().increment();
            rollback();
            throw e;
        }
    }

    /** The error for a one-phase COMMIT that wasn't answered with OK. */
    static SqlError onePhaseFailure(Participant writer, SqlError failure) {
        return failure instanceof ShardUnavailable
                ? ErrorCode.COMMIT_OUTCOME_UNKNOWN.error(writer.shard(), failure.getMessage())
                : failure;
    }

    private void commitInOnePhase(Participant writer) {
        List<Participant> lockHolders = remaining.stream()
                .filter(other -> other != writer && other.holdsLocks())
                .toList();
        require(step(lockHolders, CommitProtocol::confirmAlive));
        remaining.remove(writer);
        writer.queueCommit();
        try {
            writer.connection().flush();
        } catch (SqlError e) {
            throw onePhaseFailure(writer, e);
        }
        endRemaining(Participant::queueCommit, List.of());
    }

    private void commitInTwoPhases(Participant first, List<Participant> writers) {
        List<Participant> branches =
                writers.stream().filter(Participant::isBranch).toList();
        TransactionId id = branches.getFirst().branch().transaction();
        CommitLog.Decision decision = new CommitLog.Decision(
                id, branches.stream().map(branch -> branch.branch().shard()).toList());
        InDoubtBranches inDoubtBranches = transactionServices.recovery().inDoubtBranches();
        inDoubtBranches.commitStarted(id);
        try {
            // Recovery takes a prepared branch without a decision, even an uncommitted one, for aborted.
            require(step(List.of(first), participant -> participant.connection().send(decision.insert())));
            prepare(first, branches);
            try (SnapshotGate.Pass pass = transactionServices
                    .gate()
                    .enterToCommit(writers.stream().map(Participant::shard).toList())) {
                deliver(first, branches);
            }
        } finally {
            inDoubtBranches.commitEnded(id);
        }
    }

    private void prepare(Participant first, List<Participant> branches) {
        require(Participant.inParallel(
                remaining.stream()
                        .filter(participant -> participant != first && participant.holdsLocks())
                        .toList(),
                transactionServices.stepTimeout(),
                participant -> {
                    if (branches.contains(participant)) {
                        participant.sendPrepare();
                    } else {
                        confirmAlive(participant);
                    }
                },
                Participant::requireWritable));
    }

    private void deliver(Participant first, List<Participant> branches) {
        remaining.remove(first);
        remaining.removeAll(branches);
        SqlError failure = step(
                        List.of(first), participant -> participant.connection().send("COMMIT"))
                .get(first);
        if (failure != null) {
            first.connection().backend().close();
            branches.forEach(this::leaveToRecovery);
            throw ErrorCode.COMMIT_OUTCOME_UNKNOWN.error(first.shard(), failure.getMessage());
        }
        Set<Participant> failed =
                endRemaining(Participant::queueCommit, branches).keySet();
        branches.stream().filter(failed::contains).forEach(this::oweCommit);
    }

    /** Ends the remaining participants and commits the prepared ones, all at once. */
    private Map<Participant, SqlError> endRemaining(Consumer<Participant> queueEnd, List<Participant> prepared) {
        remaining.forEach(queueEnd);
        List<Participant> awaited = Stream.concat(
                        prepared.stream(), remaining.stream().filter(participant -> !participant.endsUnnoticed()))
                .toList();
        remaining.clear();
        prepared.forEach(Participant::queueCommitOfPrepared);
        return step(awaited, participant -> participant.connection().sendQueued());
    }

    /** Nobody else can finish a branch while its connection lives. */
    private void leaveToRecovery(Participant branch) {
        branch.connection().backend().close();
        transactionServices.recovery().inDoubtBranches().abandon(branch.shard(), branch.branch());
    }

    private void oweCommit(Participant branch) {
        branch.connection().backend().close();
        transactionServices
                .shards()
                .addPendingCommit(
                        branch.shard(),
                        transactionServices
                                .recovery()
                                .inDoubtBranches()
                                .abandonCommitted(branch.shard(), branch.branch()));
    }

    private Map<Participant, SqlError> step(List<Participant> participants, Consumer<Participant> send) {
        return Participant.inParallel(participants, transactionServices.stepTimeout(), send);
    }

    private static void confirmAlive(Participant participant) {
        participant.connection().send("DO 0");
    }

    static void require(Map<Participant, SqlError> failures) {
        failures.values().stream().findFirst().ifPresent(failure -> {
            throw failure instanceof ServerError
                    ? failure
                    : ErrorCode.TRANSACTION_ROLLED_BACK.error(failure.getMessage());
        });
    }
}
