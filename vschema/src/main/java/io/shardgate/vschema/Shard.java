package io.shardgate.vschema;

import io.shardgate.vschema.range.KeyRange;
import java.util.Comparator;

/**
 * One shard. Its position ({@link Keyspace#indexOf}) is no part of its identity, so it stays the same key in a map when
 * another shard is split.
 */
public record Shard(String keyspace, String name, KeyRange range) {
    /** By key range. Sessions that take connections in this order don't end up waiting for each other's. */
    public static final Comparator<Shard> ORDER = Comparator.comparing(Shard::keyspace)
            .thenComparing(shard -> shard.range().start());

    /** Called for every statement, so it uses only the hashes that strings cache. The name implies the range. */
    @Override
    public int hashCode() {
        return keyspace.hashCode() * 31 + name.hashCode();
    }

    @Override
    public String toString() {
        return keyspace + "/" + name;
    }
}
