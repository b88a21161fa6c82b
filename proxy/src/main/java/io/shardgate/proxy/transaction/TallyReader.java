package io.shardgate.proxy.transaction;

import static java.util.stream.Collectors.toMap;

import io.shardgate.proxy.cluster.xa.ShardKeys;
import io.shardgate.proxy.cluster.xa.Tallies;
import io.shardgate.proxy.mysql.client.Reply;
import io.shardgate.proxy.mysql.protocol.Row;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.routing.plan.TableSet;
import io.shardgate.vschema.Shard;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads and compares the {@link Tallies} that participants' connections see. */
final class TallyReader {
    static final Duration PATIENCE = Duration.ofSeconds(5);

    private final ShardKeys keys;

    TallyReader(ShardKeys keys) {
        this.keys = keys;
    }

    void send(ShardConnection connection, TableSet tables) {
        connection.sendUnlogged(Tallies.select(keys.of(connection.shard()), tables));
    }

    static Map<Long, Long> receive(Reply reply) {
        Map<Long, Long> tallies = new HashMap<>();
        ((Reply.Rows) reply)
                .forEach(
                        false,
                        cells -> tallies.put(
                                Long.parseLong(Row.ascii(cells[0])), Long.parseUnsignedLong(Row.ascii(cells[1]))));
        return tallies;
    }

    /** Asks all shards at once. */
    Map<Shard, Map<Long, Long>> read(Collection<ShardConnection> connections, TableSet tables) {
        connections.forEach(connection -> send(connection, tables));
        return connections.stream().collect(toMap(ShardConnection::shard, connection -> receive(connection.read())));
    }

    long of(Map<Long, Long> tallies, Shard peer) {
        return tallies.getOrDefault(keys.of(peer), 0L);
    }

    boolean differ(Shard some, @Nullable Map<Long, Long> ofSome, Shard other, @Nullable Map<Long, Long> ofOther) {
        return ofSome == null || ofOther == null || of(ofSome, other) != of(ofOther, some);
    }

    /** Two shards whose tallies for each other differ, or an empty list. */
    List<Shard> firstDifference(Map<Shard, Map<Long, Long>> tallies) {
        for (Map.Entry<Shard, Map<Long, Long>> some : tallies.entrySet()) {
            for (long key : some.getValue().keySet()) {
                Shard peer = keys.shard(key).filter(tallies::containsKey).orElse(null);
                if (peer != null && differ(some.getKey(), some.getValue(), peer, tallies.get(peer))) {
                    return List.of(some.getKey(), peer);
                }
            }
        }
        return List.of();
    }
}
