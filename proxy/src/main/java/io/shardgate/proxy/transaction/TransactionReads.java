package io.shardgate.proxy.transaction;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.session.connections.ReadLog;
import io.shardgate.proxy.session.connections.SessionConnections;
import io.shardgate.proxy.session.state.SessionState;
import io.shardgate.proxy.transaction.snapshot.EagerSnapshotPolicy;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.TableSet;
import io.shardgate.vschema.Shard;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Gives a transaction's statements their participants, with the snapshots that its isolation level asks for. Under
 * REPEATABLE READ the transaction has one set of {@link Snapshots}. Under READ COMMITTED a statement that reads several
 * shards has its own, for which its participants switch to REPEATABLE READ, or else has {@link StatementViews}.
 */
final class TransactionReads implements Snapshots.Participants {
    private final Transaction transaction;
    private final TransactionServices services;
    private final SessionConnections connections;
    private final SessionState session;
    private final SpareSnapshots spares;
    private Snapshots snapshots;

    TransactionReads(
            Transaction transaction,
            TransactionServices services,
            SessionConnections connections,
            SessionState session,
            SpareSnapshots.@Nullable Refusal previous) {
        this.transaction = transaction;
        this.services = services;
        this.connections = connections;
        this.session = session;
        spares = new SpareSnapshots(services, connections, previous);
        snapshots = new Snapshots(services, this, !spansStatements());
    }

    boolean hasSnapshots() {
        return !snapshots.isEmpty();
    }

    List<Participant> open(List<Shard> targets, Effects.Access access, StatementNeeds needs) {
        if (!usesSnapshots(targets, access, needs)) {
            if (needs.hidesQueries) {
                beforeHiddenRead(targets);
            }
            acquire(targets, List.of());
            StatementViews views = transaction.isolation().equals(Transaction.READ_COMMITTED) ? needs.views : null;
            boolean inSteps = views != null && access == Effects.Access.READ && needs.onlyReads && needs.steps != null;
            List<Participant> joined = targets.stream()
                    .map(shard -> inSteps ? joinForSteps(shard, requireNonNull(views)) : joinWithoutSnapshot(shard))
                    .toList();
            if (views != null) {
                views.willRead(joined, needs);
            }
            return joined;
        }
        List<Shard> ahead = acquireWithSpares(targets, needs);
        List<Participant> joined = targets.stream().map(this::joinForSnapshot).toList();
        List<Participant> others = ahead.stream().map(this::joinForSnapshot).toList();
        noteRead(targets, needs);
        boolean prove = needs.steps != null && needs.steps.size() > 1;
        try {
            if (!snapshots.isEmpty()) {
                // Reads can't be refreshed once rows have moved between shards, so later steps' conflicts count now.
                Stream<Participant> later =
                        ofSteps(needs).map(transaction::participant).filter(snapshots::covers);
                snapshots.read(
                        Stream.of(joined.stream(), others.stream(), later)
                                .flatMap(part -> part)
                                .distinct()
                                .toList(),
                        List.of(),
                        needs.read(),
                        prove);
            } else if (transaction.needsOneMoment()) {
                services.otherProxies()
                        .atOneMoment(
                                Stream.concat(targets.stream(), ahead.stream()).toList(),
                                () -> snapshots.read(joined, others, needs.read(), true));
                snapshots.admitNoMore();
            } else {
                snapshots.read(joined, others, needs.read(), prove);
            }
        } catch (Aborted e) {
            if (e.is(ErrorCode.SNAPSHOT_MOVED)) {
                spares.refused();
            }
            throw e;
        }
        joined.forEach(participant -> logReads(participant, access, needs));
        return joined;
    }

    /** As {@link #open}, or null if that would block. */
    @Nullable
    Participant tryOpen(Shard shard, Effects.Access access, StatementNeeds needs) {
        List<Shard> targets = List.of(shard);
        if (!usesSnapshots(targets, access, needs)) {
            return (needs.hidesQueries && mayBeRetry()) || connections.tryAcquire(shard) == null
                    ? null
                    : joinWithoutSnapshot(shard);
        }
        int shape = needs.visibility().shape();
        if (!snapshots.isEmpty()) {
            if (!snapshots.tryRead(transaction.participant(shard), needs.read())) {
                return null;
            }
        } else if (spares.ofRetry(shape).isEmpty()
                && spares.likely(shape).isEmpty()
                && connections.tryAcquire(shard) != null) {
            snapshots.read(List.of(joinForSnapshot(shard)), List.of(), needs.read(), false);
        } else {
            return null;
        }
        Participant participant = requireNonNull(transaction.participant(shard));
        noteRead(targets, needs);
        spares.used(shard);
        logReads(participant, access, needs);
        return participant;
    }

    /**
     * Comes before a trigger, EXPLAIN or the like opens a snapshot on these shards. That one can't be opened again, so a
     * retry opens those of the refused transaction along with it.
     */
    void beforeHiddenRead(List<Shard> targets) {
        if (mayBeRetry()) {
            List<Shard> others = spares.ofLastRefusal().stream()
                    .filter(shard -> !targets.contains(shard) && services.isReady(shard))
                    .toList();
            List<Participant> joined = Stream.concat(targets.stream(), acquire(targets, others).stream())
                    .map(this::joinForSnapshot)
                    .toList();
            snapshots.read(joined, List.of(), TableSet.NONE, false);
        }
    }

    private boolean mayBeRetry() {
        return spansStatements()
                && snapshots.isEmpty()
                && !spares.ofLastRefusal().isEmpty()
                && !session.readsReplicas()
                && !session.isSingleShardMode();
    }

    /** Whether {@link #tryOpen} may serve a read of these shards one by one. */
    boolean isReadyToRead(List<Shard> shards) {
        return session.readsReplicas()
                || switch (transaction.isolation()) {
                    case Transaction.REPEATABLE_READ ->
                        shards.stream().map(transaction::participant).allMatch(snapshots::covers);
                    case Transaction.READ_COMMITTED -> shards.size() < 2;
                    default -> true;
                };
    }

    /** WITH CONSISTENT SNAPSHOT. A shard that is unavailable is left out, and can't be read later. */
    void openAll() {
        boolean replicas = session.readsReplicas();
        List<Shard> ready = services.allShards().stream()
                .filter(replicas ? services.shards()::hasHealthyReplica : services::isReady)
                .toList();
        acquire(ready, List.of());
        List<Participant> joined = ready.stream().map(this::joinForSnapshot).toList();
        if (replicas) {
            joined.forEach(participant -> participant.connection().flush());
            return;
        }
        Runnable read = () -> snapshots.read(joined, List.of(), TableSet.NONE, true);
        if (joined.size() > 1) {
            services.otherProxies().atOneMoment(ready, read);
        } else if (!joined.isEmpty()) {
            read.run();
        }
        snapshots.admitNoMore();
    }

    /** Ends the snapshots of a READ COMMITTED statement. Their participants switch back when they are next used. */
    void statementEnded() {
        if (!spansStatements() && !snapshots.isEmpty()) {
            dropSnapshots();
        }
    }

    void dropSnapshots() {
        snapshots = new Snapshots(services, this, !spansStatements());
    }

    void forget(Participant participant) {
        snapshots.forget(participant);
    }

    SpareSnapshots.@Nullable Refusal ended() {
        return spares.ended(snapshots.wereRefreshed());
    }

    @Override
    public void restart(Participant participant) {
        if (!participant.canRestart()) {
            throw new IllegalStateException("a restart would commit the writes on " + participant.shard());
        }
        transaction.restart(participant, Transaction.REPEATABLE_READ);
    }

    @Override
    public Participant beginBeside(Shard shard) {
        return new Participant(connections.sideConnection(shard).use(session.settings()), null)
                .begin(Transaction.REPEATABLE_READ, session.isolation(), true);
    }

    private boolean spansStatements() {
        return transaction.kind() == Transaction.Kind.EXPLICIT
                && transaction.isolation().equals(Transaction.REPEATABLE_READ);
    }

    private boolean usesSnapshots(List<Shard> targets, Effects.Access access, StatementNeeds needs) {
        // Replicas apply a commit each in its own time, so nothing can make their snapshots agree.
        if (session.readsReplicas() || !(access == Effects.Access.READ || needs.mixesReads)) {
            return false;
        }
        return transaction.isolation().equals(Transaction.REPEATABLE_READ)
                || (transaction.isolation().equals(Transaction.READ_COMMITTED)
                        && needs.onlyReads
                        && needs.views == null
                        && (targets.size() > 1 || needs.steps != null)
                        && !transaction.holdsLocksIn(needs.read()));
    }

    /** Returns the spares that could be had. Only a first read has any, as only snapshots that open together agree. */
    private List<Shard> acquireWithSpares(List<Shard> targets, StatementNeeds needs) {
        targets.forEach(spares::used);
        boolean first = snapshots.isEmpty() && !(spansStatements() && session.isSingleShardMode());
        int shape = needs.visibility().shape();
        Predicate<Shard> eligible = shard -> !targets.contains(shard)
                && !snapshots.covers(transaction.participant(shard))
                && services.isReady(shard);
        List<Shard> expected = Stream.concat(ofSteps(needs), first ? spares.ofRetry(shape).stream() : Stream.empty())
                .distinct()
                .filter(eligible)
                .filter(shard -> spansStatements() ? !session.isSingleShardMode() : first)
                .toList();
        List<Shard> acquired = acquire(targets, expected);
        if (first && spansStatements()) {
            spares.likely(shape).stream()
                    .filter(shard -> !expected.contains(shard)
                            && eligible.test(shard)
                            && canTakeSnapshot(shard)
                            && spares.tryAcquire(shard))
                    .forEach(acquired::add);
        }
        return acquired;
    }

    /** A snapshot that may have to open twice is no use as a spare on a shard where the transaction holds locks. */
    private boolean canTakeSnapshot(Shard shard) {
        Participant participant = transaction.participant(shard);
        return participant == null
                || participant.canRestart()
                || services.otherProxies().isAlone();
    }

    /** The shards that the statement's later steps may read, if opening them one by one is likely to fail. */
    private Stream<Shard> ofSteps(StatementNeeds needs) {
        List<Shard> steps = needs.steps;
        if (steps == null) {
            return Stream.empty();
        }
        TableSet tables = needs.read();
        if (needs.opensAll || transaction.needsOneMoment()) {
            return steps.isEmpty()
                    ? services.allShards().stream().filter(shard -> tables.mayBeIn(shard.keyspace()))
                    : steps.stream();
        }
        boolean canRestart = !spansStatements();
        EagerSnapshotPolicy policy = services.eagerSnapshots();
        boolean expectsCommits = policy.expectsCommitsOn(steps, tables, canRestart)
                || (!services.otherProxies().isAlone() && (!canRestart || policy.talliesOftenDiffer()));
        return expectsCommits ? steps.stream().filter(services.shards()::hasRoom) : Stream.empty();
    }

    /** Returns the optional shards for which a connection could be had. */
    private List<Shard> acquire(List<Shard> targets, List<Shard> optional) {
        List<Shard> acquired = new ArrayList<>(optional);
        for (Shard shard : Stream.concat(targets.stream(), optional.stream())
                .sorted(Shard.ORDER)
                .toList()) {
            try {
                connections.acquire(shard);
            } catch (SqlError e) {
                connections.checkNotCancelled();
                if (!acquired.remove(shard)) {
                    throw e;
                }
            }
        }
        return acquired;
    }

    private Participant joinForSnapshot(Shard shard) {
        Participant participant = transaction.participant(shard);
        if (participant == null) {
            return transaction.join(shard, Transaction.REPEATABLE_READ);
        }
        if (transaction.isolation().equals(Transaction.READ_COMMITTED) && !snapshots.covers(participant)) {
            restart(participant);
        }
        return participant;
    }

    /** Where the transaction holds no locks, a statement's steps share a snapshot, so they need not be repeated. */
    private Participant joinForSteps(Shard shard, StatementViews views) {
        Participant participant = transaction.participant(shard);
        if (participant != null && !participant.canRestart()) {
            return joinWithoutSnapshot(shard);
        }
        return participant != null && views.shards().contains(shard) ? participant : joinForSnapshot(shard);
    }

    private Participant joinWithoutSnapshot(Shard shard) {
        spares.used(shard);
        Participant participant = transaction.participant(shard);
        if (participant == null) {
            return transaction.join(shard, transaction.isolation());
        }
        if (!participant.isolation().equals(transaction.isolation())) {
            snapshots.forget(participant);
            transaction.restart(participant, transaction.isolation());
        }
        participant.connection().logReads(null);
        return participant;
    }

    private void noteRead(List<Shard> targets, StatementNeeds needs) {
        if (spansStatements()) {
            spares.willRead(targets, needs.visibility().shape());
        }
    }

    private void logReads(Participant participant, Effects.Access access, StatementNeeds needs) {
        ReadLog log = snapshots.log(participant);
        // A refresh can't see the transaction's own writes, and another commit could happen to make up for them.
        boolean seesOwnWrites = participant.wrote() && transaction.written().overlaps(needs.read());
        if (access != Effects.Access.READ || !needs.visibility().repeatable() || seesOwnWrites) {
            log.markUnrepeatable();
        }
        participant.connection().logReads(log);
    }
}
