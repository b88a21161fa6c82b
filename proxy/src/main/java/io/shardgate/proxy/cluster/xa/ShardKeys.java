package io.shardgate.proxy.cluster.xa;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.config.Topology;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.TableName;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * The 64-bit keys that stand for shards in XA ids and decisions. A key omits the server, so it survives a failover. It
 * includes the database name, so deployments that share a server have different keys.
 */
public final class ShardKeys {
    private final Map<Shard, Long> keys = new HashMap<>();
    private final Map<Long, Shard> shards = new HashMap<>();

    public ShardKeys(Topology topology) {
        topology.locations().forEach((shard, location) -> {
            long key = digest(String.join("\0", shard.keyspace(), shard.name(), location.database()));
            keys.put(shard, key);
            shards.put(key, shard);
        });
    }

    public long of(Shard shard) {
        return requireNonNull(keys.get(shard));
    }

    /** For the {@link Tallies} of one table. */
    static long of(TableName table) {
        return digest(table.keyspace() + "\0" + table.name());
    }

    /** Empty for a shard that this proxy doesn't serve. */
    public Optional<Shard> shard(long key) {
        return Optional.ofNullable(shards.get(key));
    }

    private static long digest(String name) {
        try {
            return ByteBuffer.wrap(MessageDigest.getInstance("SHA-256").digest(name.getBytes(UTF_8)))
                    .getLong();
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("every JDK has SHA-256", e);
        }
    }
}
