package io.shardgate.vschema;

import io.shardgate.vschema.range.KeyRange;

/** One shard; {@code index} is its position in {@link Keyspace#shards()}. */
public record Shard(String keyspace, String name, int index, KeyRange range) {
    @Override
    public String toString() {
        return keyspace + "/" + name;
    }
}
