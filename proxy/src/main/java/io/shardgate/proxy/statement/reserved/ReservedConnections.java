package io.shardgate.proxy.statement.reserved;

import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.transaction.TransactionManager;
import io.shardgate.vschema.Shard;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Keeps a shard connection reserved for a session as long as any of the session's state lives on it. */
public final class ReservedConnections {

    private final TransactionManager transactions;
    private final Map<Shard, Pin> pins = new HashMap<>();

    enum Reason {
        TEMPORARY_TABLES,
        NAMED_LOCKS,
        STORED_CODE
    }

    private record Pin(ShardConnection connection, Set<Reason> reasons) {}

    public ReservedConnections(TransactionManager transactions) {
        this.transactions = transactions;
    }

    ShardConnection pin(Shard shard, Reason reason) {
        ShardConnection connection = transactions.reserve(shard);
        pins.computeIfAbsent(shard, key -> new Pin(connection, EnumSet.noneOf(Reason.class)))
                .reasons()
                .add(reason);
        return connection;
    }

    void unpin(Shard shard, Reason reason) {
        Pin pin = pins.get(shard);
        if (pin != null && pin.reasons().remove(reason) && pin.reasons().isEmpty()) {
            pins.remove(shard);
            transactions.unreserve(shard);
        }
    }

    /** A shard whose reserved connection has closed, taking the session's temporary tables or locks; or null. */
    public @Nullable Shard lost() {
        for (Pin pin : pins.values()) {
            if (!pin.connection().backend().isOpen()) {
                return pin.connection().shard();
            }
        }
        return null;
    }

    /** Call when the session has released all its connections. */
    public void forget() {
        pins.clear();
    }
}
