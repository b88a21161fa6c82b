package io.shardgate.proxy.execution.lookup;

import io.shardgate.proxy.execution.rows.BatchWriter;
import io.shardgate.proxy.execution.rows.KeyLiteral;
import io.shardgate.proxy.mysql.client.Request;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.transaction.TransactionManager;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.route.LookupKey;
import io.shardgate.routing.sql.syntax.Locking;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.Shard;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Runs the proxy's statements on lookup tables, inside a session's transaction. */
record LookupQueries(TransactionManager transactions, BiConsumer<Shard, byte[]> trace) {
    /** Runs the queries on their shards in parallel. */
    List<byte[] @Nullable []> select(Map<Shard, String> queries, Effects.Access access) {
        List<ShardConnection> connections = transactions.open(List.copyOf(queries.keySet()), access);
        String lock = switch (access) {
            case READ -> "";
            case SHARED_LOCK -> " " + Locking.FOR_SHARE.sql();
            case EXCLUSIVE_LOCK, WRITE -> " " + Locking.FOR_UPDATE.sql();
        };
        connections.forEach(connection -> send(connection, queries.get(connection.shard()) + lock));
        List<byte[] @Nullable []> cells = new ArrayList<>();
        connections.forEach(connection -> connection.readRows().forEach(false, cells::add));
        return cells;
    }

    void insert(Shard shard, String head, List<List<KeyLiteral>> rows, LookupKey key) {
        BatchWriter writer = new BatchWriter(open(shard, Effects.Access.WRITE), head, "", trace);
        rows.forEach(row -> writer.add(Lists.join(",", row, KeyLiteral::sql)));
        requireNoWarnings(writer.finish(), key);
    }

    void delete(Shard shard, String sql, LookupKey key) {
        ShardConnection connection = open(shard, Effects.Access.WRITE);
        send(connection, sql);
        requireNoWarnings(connection.read().drain().warnings(), key);
    }

    ShardConnection open(Shard shard, Effects.Access access) {
        return transactions.open(List.of(shard), access).getFirst();
    }

    /** A warning means that a value was changed to fit its column, which would make the lookup wrong. */
    private static void requireNoWarnings(int warnings, LookupKey key) {
        if (warnings > 0) {
            throw ErrorCode.LOOKUP_CANNOT_STORE.error(
                    key.backing().name(), key.vindex().name());
        }
    }

    private void send(ShardConnection connection, String sql) {
        byte[] text = connection.encode(sql);
        trace.accept(connection.shard(), text);
        connection.send(new Request(text, null));
    }
}
