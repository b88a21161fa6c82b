package io.shardgate.proxy.pinned;

import io.shardgate.proxy.shard.Lease;
import io.shardgate.proxy.transaction.Transactions;
import io.shardgate.vschema.Shard;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Keeps a shard's connection for the session for as long as anything of the session's lives on it. */
public final class Pins {

    private final Transactions transactions;
    private final Map<Shard, Pin> pins = new HashMap<>();

    enum Reason {
        TEMPORARY_TABLES,
        NAMED_LOCKS,
        STORED_CODE
    }

    private record Pin(Lease lease, Set<Reason> reasons) {}

    public Pins(Transactions transactions) {
        this.transactions = transactions;
    }

    Lease pin(Shard shard, Reason reason) {
        Lease lease = transactions.pin(shard);
        pins.computeIfAbsent(shard, key -> new Pin(lease, EnumSet.noneOf(Reason.class)))
                .reasons()
                .add(reason);
        return lease;
    }

    void unpin(Shard shard, Reason reason) {
        Pin pin = pins.get(shard);
        if (pin != null && pin.reasons().remove(reason) && pin.reasons().isEmpty()) {
            pins.remove(shard);
            transactions.unpin(shard);
        }
    }

    /** A shard whose connection has gone, and with it what the client believes it holds. */
    public @Nullable Shard lost() {
        for (Pin pin : pins.values()) {
            if (!pin.lease().connection().isOpen()) {
                return pin.lease().shard();
            }
        }
        return null;
    }

    /** For when the session has given up all its connections. */
    public void forget() {
        pins.clear();
    }
}
