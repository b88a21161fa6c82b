package io.shardgate.routing.plan.route;

import io.shardgate.vschema.Keyspace;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Decides, from a statement's values, whether all the rows that it uses are on one shard.
 *
 * @param keyspace null when the statement names no table and the session has no keyspace
 * @param routes one route for each table that isn't on every shard
 * @param obstacle why no single shard can run the statement, whatever its values
 */
public record Location(
        @Nullable Keyspace keyspace,
        List<Route> routes,
        @Nullable String obstacle) {
    public static final int ANY_SHARD = -1;
    public static final int SEVERAL_SHARDS = -2;

    /** The shard's index in the keyspace, or {@link #ANY_SHARD} or {@link #SEVERAL_SHARDS}. */
    public int shard(Arguments arguments) {
        if (obstacle != null) {
            return SEVERAL_SHARDS;
        }
        int found = ANY_SHARD;
        for (int index = 0; index < routes.size(); index++) {
            BitSet shards = routes.get(index).firstShards(arguments);
            int first = shards.nextSetBit(0);
            if (first < 0) {
                continue;
            }
            if (shards.length() != first + 1 || (found != ANY_SHARD && found != first)) {
                return SEVERAL_SHARDS;
            }
            found = first;
        }
        return found;
    }
}
