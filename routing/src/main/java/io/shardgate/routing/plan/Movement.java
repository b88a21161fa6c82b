package io.shardgate.routing.plan;

import io.shardgate.routing.plan.route.VindexKey;
import java.util.List;

/** Which of an exchange's destination shards get a row. */
public sealed interface Movement {
    /** The one there is. */
    record Gather() implements Movement {}

    /** All. Past {@code mostBytes} the plan is abandoned for one without this broadcast. */
    record Broadcast(long mostBytes) implements Movement {}

    /**
     * The one on which a table's rows with that key are.
     *
     * @param columns the key's positions in the copy
     */
    record ByVindex(VindexKey key, List<Integer> columns) implements Movement {}

    /**
     * One chosen by a hash, which MySQL computes.
     *
     * @param hash over the source's columns; NULL where no partner can exist
     * @param hot exceptions, of which the first that matches counts
     */
    record ByHash(String hash, List<HotKey> hot) implements Movement {}

    /** A key whose rows are dealt round all shards if {@code spread}, and else copied to each. {@code hash} is SQL. */
    record HotKey(String value, String hash, boolean spread) {}
}
