package io.shardgate.proxy.transaction;

import static java.util.Objects.requireNonNull;

import io.shardgate.routing.plan.TableSet;
import io.shardgate.vschema.Shard;
import java.util.Map;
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

    /** By the peers' keys. Null until they are needed, as a proxy that is alone has no use for them. */
    @Nullable
    Map<Long, Long> tallies;

    /** Until it is proven open, its first query may have got by without reading a row, and so without opening it. */
    boolean isProvenOpen;

    /** One opening of snapshots. Those that share it are known to agree on the tables of {@code agreed}. */
    static final class Moment {
        final long since = System.nanoTime();
        TableSet agreed = TableSet.NONE;

        /** Whether a commit of this proxy slipped in while they were opening beside older snapshots. */
        boolean passWasOverrun;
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
