package io.shardgate.routing.plan;

import io.shardgate.routing.plan.route.VindexKey;
import java.util.List;

/** Which of an exchange's destination shards get a row. */
public sealed interface Movement {
    /** The only destination, the coordinator. */
    record Gather() implements Movement {}

    /** Every shard. Above {@code mostBytes} the statement is planned again without broadcasts. */
    record Broadcast(long mostBytes) implements Movement {}

    /**
     * The shard that the vindex maps the row's key to.
     *
     * @param columns the positions of the key's columns in the copy
     */
    record ByVindex(VindexKey key, List<Integer> columns) implements Movement {}

    /**
     * The shard chosen by a hash that MySQL computes.
     *
     * @param hash SQL over the source's columns; it gives NULL for a row that can match nothing
     * @param hot keys that are sent another way; the first entry that matches a row applies
     */
    record ByHash(String hash, List<HotKey> hot) implements Movement {}

    /** A skewed key. Its rows go round-robin if {@code roundRobin}, and else to every shard. {@code hash} is SQL. */
    record HotKey(String value, String hash, boolean roundRobin) {}
}
