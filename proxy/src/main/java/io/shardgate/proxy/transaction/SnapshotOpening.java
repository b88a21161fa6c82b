package io.shardgate.proxy.transaction;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import io.shardgate.proxy.cluster.jdbc.Pause;
import io.shardgate.proxy.cluster.xa.CommitPause;
import io.shardgate.proxy.mysql.client.Reply;
import io.shardgate.proxy.mysql.client.ShardUnavailable;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.transaction.snapshot.SnapshotGate;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.TableSet;
import io.shardgate.vschema.Shard;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Opens snapshots on several shards so that they agree. The gate takes care of this proxy's commits. Those of other
 * proxies show as unequal tallies, and then the snapshots are opened again, in the end during a pause of those commits.
 */
final class SnapshotOpening {
    private static final Duration PATIENCE = Duration.ofSeconds(5);
    private static final Duration PATIENCE_FOR_SPARES = Duration.ofMillis(500);

    /** How long commits wait for a first attempt. It doubles with each attempt, up to eight times as long. */
    private static final Duration FIRST_DELAY = Duration.ofMillis(250);

    /** From this attempt on, unequal tallies mean that a commit awaits recovery, or that a shard has lost commits. */
    private static final int STUCK_FROM = 5;

    private static final Duration PAUSE_WHEN_STUCK = Duration.ofMillis(100);

    private final TransactionServices services;
    private final TallyReader tallies;
    private final Consumer<Participant> restart;
    private final TableSet tables;
    private final List<Participant> holders;
    private final Collection<Participant> spares;
    private final long start = System.nanoTime();

    /**
     * @param tables those on which the snapshots must agree
     * @param spares the holders that aren't needed yet, and are left out if they cause trouble
     * @param restart ends a participant's transaction and begins it anew
     */
    SnapshotOpening(
            TransactionServices services,
            TableSet tables,
            List<Participant> holders,
            Collection<Participant> spares,
            Consumer<Participant> restart) {
        this.services = services;
        this.tallies = new TallyReader(services.keys());
        this.tables = tables;
        this.holders = new ArrayList<>(holders);
        this.spares = spares;
        this.restart = restart;
    }

    /**
     * A participant that holds locks can't begin anew, so it has one attempt. If that fails, the views' {@link
     * ReadView.Moment} agrees on no table.
     */
    List<ReadView> together() {
        boolean once = !holders.stream().allMatch(Participant::canRestart);
        for (int attempt = 0; ; attempt++) {
            boolean pausing = once
                    || attempt > 1
                    || (attempt == 1 && services.eagerSnapshots().talliesOftenDiffer());
            List<ReadView> views;
            boolean overrun;
            try (CommitPause.Share pause = pausing ? services.pauseOthers(shards(holders)) : null;
                    SnapshotGate.Pass pass = enter(List.of(), attempt)) {
                views = open(List.of());
                overrun = pass.wasOverrun();
            }
            ReadView.Moment moment = views.getFirst().moment;
            boolean tallied = views.getFirst().tallies != null;
            List<Shard> differing = tallied
                    ? tallies.firstDifference(
                            views.stream().collect(toMap(view -> view.shard, view -> requireNonNull(view.tallies))))
                    : List.of();
            if (tallied && !pausing) {
                services.eagerSnapshots().talliesCompared(differing.isEmpty());
            }
            if (!overrun && differing.isEmpty() && (tallied || !services.needsTallies(shards(holders), moment.since))) {
                moment.agreed = moment.mayBeOlder ? TableSet.NONE : tables;
                return views;
            }
            if (once) {
                return views;
            }
            holders.forEach(restart);
            awaitNextAttempt(attempt, differing);
        }
    }

    /**
     * For snapshots that join older ones, in one attempt. Returns none unless {@code canJoin} holds once this proxy's
     * commits are kept from the old shards too. Tallies are read, and left for the caller to compare.
     */
    List<ReadView> beside(Collection<ReadView> older, BooleanSupplier canJoin) {
        try (SnapshotGate.Pass pass = enter(older, 0)) {
            if (!canJoin.getAsBoolean()) {
                return List.of();
            }
            List<ReadView> views = open(older);
            // A commit that arrived before the pass may have been waiting for another reader until now.
            views.getFirst().moment.commitSlippedIn = !canJoin.getAsBoolean();
            return views;
        }
    }

    /** Makes sure that the views are open, and have their tallies if those are needed. */
    void prove(Collection<ReadView> views) {
        open(views);
    }

    private void awaitNextAttempt(int attempt, List<Shard> differing) {
        if (System.nanoTime() - start > PATIENCE.toNanos()) {
            throw ErrorCode.NO_CONSISTENT_SNAPSHOT.error(shards(holders));
        }
        if (attempt >= STUCK_FROM
                && !differing.isEmpty()
                && !holders.removeIf(spare -> spares.contains(spare) && differing.contains(spare.shard()))) {
            services.tallyUpkeep().explain(differing.getFirst(), differing.getLast());
            Pause.of(PAUSE_WHEN_STUCK);
        }
    }

    private SnapshotGate.Pass enter(Collection<ReadView> older, int attempt) {
        services.otherProxies().members();
        while (true) {
            boolean hasSpares = holders.stream().anyMatch(spares::contains);
            List<Shard> shards = Stream.concat(
                            shards(holders).stream(), older.stream().map(view -> view.shard))
                    .toList();
            SnapshotGate.Pass pass = services.gate()
                    .enterToRead(
                            shards,
                            tables,
                            hasSpares ? PATIENCE_FOR_SPARES : PATIENCE,
                            FIRST_DELAY.multipliedBy(1 << Math.min(attempt, 3)));
            if (pass != null) {
                return pass;
            }
            if (!hasSpares) {
                throw ErrorCode.NO_CONSISTENT_SNAPSHOT.error(shards);
            }
            holders.removeAll(spares);
        }
    }

    /** One round trip opens the holders' snapshots, and asks the older views for what they lack. */
    private List<ReadView> open(Collection<ReadView> older) {
        ReadView.Moment moment = new ReadView.Moment(holders);
        long since =
                older.stream().mapToLong(view -> view.moment.since).reduce(moment.since, (a, b) -> a - b < 0 ? a : b);
        boolean tallied = services.needsTallies(
                Stream.concat(shards(holders).stream(), older.stream().map(view -> view.shard))
                        .toList(),
                since);
        List<ReadView> views =
                holders.stream().map(holder -> new ReadView(holder, moment)).toList();
        List<ReadView> asked = Stream.concat(
                        views.stream(),
                        older.stream()
                                .filter(view ->
                                        view.canBeAsked() && (!view.isProvenOpen || (tallied && view.tallies == null))))
                .sorted(Comparator.comparing(view -> spares.contains(view.holder())))
                .toList();
        for (ReadView view : asked) {
            if (tallied) {
                tallies.send(view.holder().connection(), tables);
            } else {
                view.holder().sendOpenSnapshot();
            }
        }
        List<RuntimeException> failures = new ArrayList<>();
        asked.forEach(view -> receive(view, tallied, failures));
        if (!failures.isEmpty()) {
            throw failures.getFirst();
        }
        return views.stream().filter(view -> holders.contains(view.holder())).toList();
    }

    private void receive(ReadView view, boolean tallied, List<RuntimeException> failures) {
        Participant holder = view.holder();
        ShardConnection connection = holder.connection();
        boolean expendable = spares.contains(holder) && !holder.isUsed() && !connection.isReserved();
        connection.backend().setDeadline(expendable ? PATIENCE_FOR_SPARES : PATIENCE);
        try {
            Reply reply = connection.read();
            view.tallies = tallied ? TallyReader.receive(reply) : null;
            reply.drain();
            view.isProvenOpen = true;
        } catch (SqlError failure) {
            if (expendable) {
                connection.backend().close();
                holders.remove(holder);
            } else {
                // The transaction can't go on: a later statement would take the snapshots that did open for new ones.
                failures.add(new Aborted(
                        holders.size() > 1 || failure instanceof ShardUnavailable
                                ? ErrorCode.TRANSACTION_ROLLED_BACK.error(failure.getMessage())
                                : failure));
            }
        } finally {
            connection.backend().setDeadline(null);
        }
    }

    static List<Shard> shards(Collection<Participant> participants) {
        return participants.stream().map(Participant::shard).toList();
    }
}
