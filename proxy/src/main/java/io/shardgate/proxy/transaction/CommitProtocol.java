package io.shardgate.proxy.transaction;

import io.shardgate.proxy.cluster.xa.CommitLog;
import io.shardgate.proxy.cluster.xa.ShardKeys;
import io.shardgate.proxy.cluster.xa.Tallies;
import io.shardgate.proxy.cluster.xa.TransactionId;
import io.shardgate.proxy.mysql.client.ShardUnavailable;
import io.shardgate.proxy.mysql.protocol.ServerError;
import io.shardgate.proxy.transaction.snapshot.OtherProxies;
import io.shardgate.proxy.transaction.snapshot.SnapshotGate;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.TableSet;
import io.shardgate.vschema.Shard;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Commits a transaction, in one phase if at most one shard wrote and otherwise in two, or rolls it back. Afterwards
 * each connection is closed, free, or has its COMMIT or ROLLBACK queued.
 */
final class CommitProtocol {
    private final TransactionServices services;
    /** The participants that have yet to end. The commit point is the first. */
    private final List<Participant> remaining;

    CommitProtocol(TransactionServices services, Collection<Participant> participants) {
        this.services = services;
        remaining = new ArrayList<>(participants);
    }

    void rollback() {
        remaining.removeIf(participant -> !participant.connection().backend().isOpen());
        remaining.forEach(Participant::endRolledBackBranch);
        endRemaining(Participant::queueRollback, List.of());
    }

    /** Rolls back if it fails, unless the error says that the outcome is unknown. */
    void commit(MovedRows movedRows, TableSet written) {
        List<Participant> writers =
                remaining.stream().filter(Participant::wrote).toList();
        try {
            if (writers.size() > 1) {
                movedRows.announce(writers, services.stepTimeout());
                services.otherProxies().commit(members -> commitInTwoPhases(writers, written, members));
                services.commits().twoPhase().increment();
            } else if (writers.size() == 1) {
                commitInOnePhase(writers.getFirst(), written);
                services.commits().onePhase().increment();
            } else {
                // A shard that lost its locks early no longer protected what the client read, so its failure counts.
                require(endRemaining(Participant::queueCommit, List.of()));
            }
        } catch (RuntimeException e) {
            services.commits().failed().increment();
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

    private void commitInOnePhase(Participant writer, TableSet written) {
        List<Participant> lockHolders = remaining.stream()
                .filter(other -> other != writer && other.holdsLocks())
                .toList();
        require(step(lockHolders, CommitProtocol::confirmAlive));
        remaining.remove(writer);
        writer.queueCommit();
        try (SnapshotGate.Commit passed = services.gate().enterToCommit(writer.shard(), written)) {
            writer.connection().flush();
        } catch (SqlError e) {
            throw onePhaseFailure(writer, e);
        }
        endRemaining(Participant::queueCommit, List.of());
    }

    private void commitInTwoPhases(List<Participant> writers, TableSet written, OtherProxies.Members members) {
        Participant commitPoint = remaining.getFirst();
        List<Participant> branches =
                writers.stream().filter(Participant::isBranch).toList();
        TransactionId id = branches.getFirst().branch().transaction();
        Map<Participant, Integer> slots = new HashMap<>();
        try {
            if (!members.others().isEmpty()) {
                queueTallies(commitPoint, branches, written, members, slots);
            }
            new TwoPhaseCommit(
                            services.gate(), services.recovery().inDoubtBranches(), services.shards()::addPendingCommit)
                    .run(
                            id,
                            commitPoint.shard(),
                            branches.stream().collect(Collectors.toMap(Participant::shard, Participant::branch)),
                            writers.stream().map(Participant::shard).toList(),
                            written,
                            new XaSteps(id, commitPoint, branches));
        } finally {
            slots.forEach((participant, slot) -> services.tallySlots().release(participant.shard(), slot));
        }
    }

    /** Queues tally updates, sent with the decision or XA PREPARE. Only the commit point waits for commit pauses. */
    private void queueTallies(
            Participant commitPoint,
            List<Participant> branches,
            TableSet written,
            OtherProxies.Members members,
            Map<Participant, Integer> slots) {
        List<Participant> all =
                Stream.concat(Stream.of(commitPoint), branches.stream()).toList();
        ShardKeys keys = services.keys();
        Tallies.Mark mark = Tallies.Mark.draw(
                members.self(),
                all.stream().map(participant -> keys.of(participant.shard())).toList(),
                written);
        for (Participant participant : all) {
            int slot = services.tallySlots().take(participant.shard());
            slots.put(participant, slot);
            participant
                    .connection()
                    .enqueue(mark.add(
                            keys.of(participant.shard()),
                            slot,
                            participant == commitPoint ? members.others() : Set.of()));
        }
    }

    private final class XaSteps implements TwoPhaseCommit.Steps {
        private final TransactionId id;
        private final Participant commitPoint;
        private final List<Participant> branches;

        XaSteps(TransactionId id, Participant commitPoint, List<Participant> branches) {
            this.id = id;
            this.commitPoint = commitPoint;
            this.branches = branches;
        }

        @Override
        public void insertDecision() {
            CommitLog.Decision decision = new CommitLog.Decision(
                    id, branches.stream().map(branch -> branch.branch().shard()).toList());
            require(step(List.of(commitPoint), only -> only.connection().send(decision.insert())));
        }

        @Override
        public void prepareBranches() {
            require(Participant.inParallel(
                    remaining.stream()
                            .filter(other -> other != commitPoint && other.holdsLocks())
                            .toList(),
                    services.stepTimeout(),
                    participant -> {
                        if (branches.contains(participant)) {
                            participant.sendPrepare();
                        } else {
                            confirmAlive(participant);
                        }
                    },
                    Participant::requireWritable));
        }

        @Override
        public void commitDecision() {
            remaining.remove(commitPoint);
            remaining.removeAll(branches);
            SqlError failure = step(
                            List.of(commitPoint), only -> only.connection().send("COMMIT"))
                    .get(commitPoint);
            if (failure != null) {
                throw failure;
            }
        }

        @Override
        public Set<Shard> commitBranches() {
            return endRemaining(Participant::queueCommit, branches).keySet().stream()
                    .filter(branches::contains)
                    .map(Participant::shard)
                    .collect(Collectors.toSet());
        }

        @Override
        public void disconnect(Shard shard) {
            Stream.concat(Stream.of(commitPoint), branches.stream())
                    .filter(participant -> participant.shard().equals(shard))
                    .forEach(participant -> participant.connection().backend().close());
        }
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

    private Map<Participant, SqlError> step(List<Participant> participants, Consumer<Participant> send) {
        return Participant.inParallel(participants, services.stepTimeout(), send);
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
