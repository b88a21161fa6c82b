package io.shardgate.proxy.transaction;

import static java.util.Objects.requireNonNull;

import io.shardgate.routing.plan.TableSet;
import io.shardgate.vschema.Shard;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A snapshot on one shard, with what is known of the commits that it shows. */
final class ReadView {
    final Shard shard;
    final Moment moment;

    /** Null once the side connection that held it has been given back. */
    @Nullable
    Participant holder;

    /** The tables that have been read from it. */
    TableSet tables = TableSet.NONE;

    /** This shard's tally for each other shard, by shard key. Read on demand, as a lone proxy needs no tallies. */
    @Nullable
    Map<Long, Long> tallies;

    /** InnoDB opens a snapshot only when a query reads a table, which the first query may not have done. */
    boolean isProvenOpen;

    /** Shared by the snapshots that were opened together. They agree on the tables in {@code agreed}. */
    static final class Moment {
        final long since;

        /** Whether a trigger or the like may have opened one of the snapshots earlier, unseen by the gate. */
        final boolean mayBeOlder;

        TableSet agreed = TableSet.NONE;

        /** Whether a commit of this proxy came while these snapshots were being added to older ones. */
        boolean commitSlippedIn;

        Moment(Collection<Participant> holders) {
            Optional<Long> earliest = holders.stream()
                    .flatMap(Participant::snapshotPossibleSince)
                    .min((some, other) -> Long.signum(some - other));
            since = earliest.orElseGet(System::nanoTime);
            mayBeOlder = earliest.isPresent();
        }
    }

    ReadView(Participant holder, Moment moment) {
        this.shard = holder.shard();
        this.holder = holder;
        this.moment = moment;
    }

    boolean canBeAsked() {
        return holder != null && !holder.connection().isBusy();
    }

    Participant holder() {
        return requireNonNull(holder);
    }
}
