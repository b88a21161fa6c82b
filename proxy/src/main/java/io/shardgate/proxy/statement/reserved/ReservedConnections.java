package io.shardgate.proxy.statement.reserved;

import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.transaction.TransactionManager;
import io.shardgate.vschema.Shard;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Keeps a shard's connection for the session for as long as anything of the session's lives on it. */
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

    /** A shard whose connection has gone, and with it what the client believes it holds. */
    public @Nullable Shard lost() {
        for (Pin pin : pins.values()) {
            if (!pin.connection().backend().isOpen()) {
                return pin.connection().shard();
            }
        }
        return null;
    }

    /** For when the session has given up all its connections. */
    public void forget() {
        pins.clear();
    }
}
