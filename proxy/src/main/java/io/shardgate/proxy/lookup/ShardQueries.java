package io.shardgate.proxy.lookup;

import io.shardgate.proxy.backend.Request;
import io.shardgate.proxy.protocol.OkPacket;
import io.shardgate.proxy.shard.Lease;
import io.shardgate.proxy.transaction.Transactions;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.route.LookupKey;
import io.shardgate.routing.syntax.Locking;
import io.shardgate.vschema.Shard;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Sends our own statements in a session's transaction. */
record ShardQueries(Transactions transactions, BiConsumer<Shard, byte[]> trace) {
    /** Overrides the session's sql_select_limit and sql_safe_updates. */
    static final String NO_LIMIT = " LIMIT 18446744073709551615";

    /** Asks all the shards at once. */
    List<byte[] @Nullable []> select(Map<Shard, String> queries, Effects.Access access) {
        List<Lease> leases = transactions.open(List.copyOf(queries.keySet()), access);
        String lock = switch (access) {
            case READ -> "";
            case SHARED_LOCK -> " " + Locking.FOR_SHARE.sql();
            case EXCLUSIVE_LOCK, WRITE -> " " + Locking.FOR_UPDATE.sql();
        };
        leases.forEach(lease -> send(lease, queries.get(lease.shard()) + lock));
        List<byte[] @Nullable []> cells = new ArrayList<>();
        leases.forEach(lease -> lease.readRows().forEach(false, cells::add));
        return cells;
    }

    /** A warning means that a value was changed to fit, which would make the lookup wrong, so it is an error. */
    void write(Shard shard, String sql, LookupKey key) {
        Lease lease = transactions.open(List.of(shard), Effects.Access.WRITE).getFirst();
        send(lease, sql);
        OkPacket end = lease.read().drain();
        if (end.warnings() > 0) {
            throw ErrorCode.LOOKUP_CANNOT_STORE.error(
                    key.backing().name(), key.vindex().name());
        }
    }

    private void send(Lease lease, String sql) {
        byte[] text = lease.encode(sql);
        trace.accept(lease.shard(), text);
        lease.send(new Request(text, null));
    }
}
