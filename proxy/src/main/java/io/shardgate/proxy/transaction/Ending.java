package io.shardgate.proxy.transaction;

import io.shardgate.proxy.backend.ShardUnavailable;
import io.shardgate.proxy.control.Decisions;
import io.shardgate.proxy.control.TransactionId;
import io.shardgate.proxy.protocol.ServerError;
import io.shardgate.proxy.recovery.Doubts;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Commits or rolls back on all participants. Afterwards each connection is closed, free, or owes only its own end. */
final class Ending {
    private final Coordinator coordinator;
    /** Those that have yet to end, the first shard first. */
    private final List<Participant> remaining;

    Ending(Coordinator coordinator, Collection<Participant> participants) {
        this.coordinator = coordinator;
        remaining = new ArrayList<>(participants);
    }

    void rollback() {
        remaining.removeIf(participant -> !participant.lease().connection().isOpen());
        remaining.forEach(Participant::endRolledBackBranch);
        endRemaining(Participant::queueRollback, List.of());
    }

    /** Rolls back if it fails, unless the error says that the outcome is unknown. */
    void commit(MovedRows movedRows) {
        List<Participant> writers =
                remaining.stream().filter(Participant::wrote).toList();
        try {
            if (writers.size() > 1) {
                movedRows.announce(writers, coordinator.stepTimeout());
                commitInTwoPhases(remaining.getFirst(), writers);
                coordinator.commits().twoPhase().increment();
            } else if (writers.size() == 1) {
                commitInOnePhase(writers.getFirst());
                coordinator.commits().onePhase().increment();
            } else {
                // Locks that were lost early may have let the client read what it should not have.
                require(endRemaining(Participant::queueCommit, List.of()));
            }
        } catch (RuntimeException e) {
            coordinator.commits().failed().increment();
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
        require(step(lockHolders, Ending::confirmAlive));
        remaining.remove(writer);
        writer.queueCommit();
        try {
            writer.lease().flush();
        } catch (SqlError e) {
            throw onePhaseFailure(writer, e);
        }
        endRemaining(Participant::queueCommit, List.of());
    }

    private void commitInTwoPhases(Participant first, List<Participant> writers) {
        List<Participant> branches =
                writers.stream().filter(Participant::isBranch).toList();
        TransactionId id = branches.getFirst().branch().transaction();
        Decisions.Decision decision = new Decisions.Decision(
                id, branches.stream().map(branch -> branch.branch().shard()).toList());
        Doubts doubts = coordinator.recovery().doubts();
        doubts.commitStarted(id);
        try {
            // Recovery takes a prepared branch without a decision, even an uncommitted one, for aborted.
            require(step(List.of(first), participant -> participant.lease().send(decision.insert())));
            prepare(first, branches);
            try (SnapshotGate.Pass pass = coordinator
                    .gate()
                    .enterToCommit(writers.stream().map(Participant::shard).toList())) {
                deliver(first, branches);
            }
        } finally {
            doubts.commitEnded(id);
        }
    }

    private void prepare(Participant first, List<Participant> branches) {
        require(Participant.inParallel(
                remaining.stream()
                        .filter(participant -> participant != first && participant.holdsLocks())
                        .toList(),
                coordinator.stepTimeout(),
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
                        List.of(first), participant -> participant.lease().send("COMMIT"))
                .get(first);
        if (failure != null) {
            first.lease().connection().close();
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
        return step(awaited, participant -> participant.lease().sendWaiting());
    }

    /** Nobody else can finish a branch while its connection lives. */
    private void leaveToRecovery(Participant branch) {
        branch.lease().connection().close();
        coordinator.recovery().doubts().abandon(branch.shard(), branch.branch());
    }

    private void oweCommit(Participant branch) {
        branch.lease().connection().close();
        coordinator
                .shards()
                .owe(branch.shard(), coordinator.recovery().doubts().abandonCommitted(branch.shard(), branch.branch()));
    }

    private Map<Participant, SqlError> step(List<Participant> participants, Consumer<Participant> send) {
        return Participant.inParallel(participants, coordinator.stepTimeout(), send);
    }

    private static void confirmAlive(Participant participant) {
        participant.lease().send("DO 0");
    }

    static void require(Map<Participant, SqlError> failures) {
        failures.values().stream().findFirst().ifPresent(failure -> {
            throw failure instanceof ServerError
                    ? failure
                    : ErrorCode.TRANSACTION_ROLLED_BACK.error(failure.getMessage());
        });
    }
}
