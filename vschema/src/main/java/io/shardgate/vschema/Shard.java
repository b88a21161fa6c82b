package io.shardgate.vschema;

import io.shardgate.vschema.range.KeyRange;

/** One shard; {@code index} is its position in {@link Keyspace#shards()}. */
public record Shard(String keyspace, String name, int index, KeyRange range) {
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
