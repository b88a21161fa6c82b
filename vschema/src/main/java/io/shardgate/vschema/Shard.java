package io.shardgate.vschema;

import io.shardgate.vschema.range.KeyRange;
import java.util.Comparator;

/** One shard; {@code index} is its position in {@link Keyspace#shards()}. */
public record Shard(String keyspace, String name, int index, KeyRange range) {
    /** Sessions that take connections in this order don't end up waiting for each other's. */
    public static final Comparator<Shard> ORDER =
            Comparator.comparing(Shard::keyspace).thenComparingInt(Shard::index);

    /** Rows are dealt by it, so it leaves out the range. */
    @Override
    public int hashCode() {
        return keyspace.hashCode() * 31 + index;
    }

    @Override
    public String toString() {
        return keyspace + "/" + name;
    }
}
