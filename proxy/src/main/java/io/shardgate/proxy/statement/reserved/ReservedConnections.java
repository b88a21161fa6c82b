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
    private final Map<Shard, Reserved> byShard = new HashMap<>();

    enum Reason {
        TEMPORARY_TABLES,
        NAMED_LOCKS,
        STORED_CODE
    }

    private record Reserved(ShardConnection connection, Set<Reason> reasons) {}

    public ReservedConnections(TransactionManager transactions) {
        this.transactions = transactions;
    }

    ShardConnection reserve(Shard shard, Reason reason) {
        ShardConnection connection = transactions.reserve(shard);
        byShard.computeIfAbsent(shard, key -> new Reserved(connection, EnumSet.noneOf(Reason.class)))
                .reasons()
                .add(reason);
        return connection;
    }

    void unreserve(Shard shard, Reason reason) {
        Reserved entry = byShard.get(shard);
        if (entry != null && entry.reasons().remove(reason) && entry.reasons().isEmpty()) {
            byShard.remove(shard);
            transactions.unreserve(shard);
        }
    }

    /** A shard whose reserved connection has closed, taking the session's temporary tables or locks; or null. */
    public @Nullable Shard lost() {
        for (Reserved entry : byShard.values()) {
            if (!entry.connection().backend().isOpen()) {
                return entry.connection().shard();
            }
        }
        return null;
    }

    /** Call when the session has released all its connections. */
    public void forget() {
        byShard.clear();
    }
}
