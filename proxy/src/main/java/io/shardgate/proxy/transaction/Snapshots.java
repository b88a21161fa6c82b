package io.shardgate.proxy.transaction;

import io.shardgate.proxy.mysql.client.ShardUnavailable;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.vschema.Shard;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Makes the snapshots of one REPEATABLE READ transaction agree on every cross-shard commit. */
final class Snapshots {
    private static final Duration PATIENCE = Duration.ofSeconds(5);
    private static final Duration PATIENCE_FOR_SPARES = Duration.ofMillis(500);

    private final TransactionServices services;
    /** The participants whose snapshot may be open. None was opened before {@link #since}. */
    private final Set<Participant> reading = new HashSet<>();
    /** The one shard read so far, if nothing proves its snapshot open: a query may get by without reading a row. */
    private @Nullable Participant maybeUnopened;

    private long since;
    private boolean complete;

    Snapshots(TransactionServices services) {
        this.services = services;
    }

    boolean isEmpty() {
        return reading.isEmpty();
    }

    boolean covers(@Nullable Participant participant) {
        return reading.contains(participant);
    }

    /** After WITH CONSISTENT SNAPSHOT, a snapshot opened later would show another moment, so that is refused. */
    void admitNoMore() {
        complete = true;
    }

    /**
     * Blocks only if the transaction then has several snapshots, or if {@code prove} is set.
     *
     * @param spares shards to open too if that is easy; one that fails is closed
     * @param prove whether a lone snapshot must be opened now, as its connection may be busy when the next one is
     */
    void open(List<Participant> targets, List<Participant> spares, boolean prove) {
        List<Participant> fresh = Stream.concat(targets.stream(), spares.stream())
                .filter(participant -> !reading.contains(participant))
                .distinct()
                .toList();
        if (reading.isEmpty() && fresh.size() == 1) {
            since = System.nanoTime();
            maybeUnopened = fresh.getFirst();
            reading.add(maybeUnopened);
            fresh = List.of();
        }
        if (fresh.isEmpty()) {
            if (prove) {
                openNow(List.of(), spares);
            }
            return;
        }
        if (complete) {
            throw moved(fresh);
        }
        try (SnapshotGate.Pass pass = fresh.size() == 1
                ? null
                : services.gate().enterToRead(shards(fresh), spares.isEmpty() ? PATIENCE : PATIENCE_FOR_SPARES)) {
            if (pass == null && fresh.size() > 1) {
                giveUp(targets, spares, prove);
                return;
            }
            since = reading.isEmpty() ? System.nanoTime() : since;
            openNow(fresh, spares);
            if (pass != null && pass.wasOverrun()) {
                throw moved(fresh);
            }
        }
        if (!reading.isEmpty() && !services.gate().agreeSince(shards(List.copyOf(reading)), shards(fresh), since)) {
            throw moved(fresh);
        }
        reading.addAll(fresh);
    }

    private void giveUp(List<Participant> targets, List<Participant> spares, boolean prove) {
        if (spares.isEmpty()) {
            throw ErrorCode.NO_CONSISTENT_SNAPSHOT.error(shards(targets));
        }
        open(targets, List.of(), prove);
    }

    private void openNow(List<Participant> fresh, List<Participant> spares) {
        List<Participant> all = new ArrayList<>(fresh);
        if (maybeUnopened != null && !maybeUnopened.connection().isBusy()) {
            all.add(maybeUnopened);
            maybeUnopened = null;
        }
        Participant.inParallel(all, PATIENCE, Participant::sendOpenSnapshot).forEach((participant, failure) -> {
            if (spares.contains(participant)
                    && !participant.isUsed()
                    && !participant.connection().isReserved()) {
                participant.connection().backend().close();
            } else {
                // The transaction can't go on: a later statement would take the snapshots that did open for new ones.
                throw new Aborted(
                        fresh.size() > 1 || failure instanceof ShardUnavailable
                                ? ErrorCode.TRANSACTION_ROLLED_BACK.error(failure.getMessage())
                                : failure);
            }
        });
    }

    private static Aborted moved(List<Participant> fresh) {
        return new Aborted(ErrorCode.SNAPSHOT_MOVED.error(shards(fresh)));
    }

    private static List<Shard> shards(List<Participant> participants) {
        return participants.stream().map(Participant::shard).toList();
    }

    void forget(Participant participant) {
        reading.remove(participant);
    }
}
