package io.shardgate.routing.plan.route;

import io.shardgate.vschema.Keyspace;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Tells whether all that a statement touches is on one shard.
 *
 * @param keyspace absent when the statement names no table and the session has no keyspace
 * @param routes one for each table that isn't on every shard
 * @param obstacle why no one shard can do, whatever the values
 */
public record Location(
        @Nullable Keyspace keyspace,
        List<Route> routes,
        @Nullable String obstacle) {
    public static final int ANY_SHARD = -1;
    public static final int SEVERAL_SHARDS = -2;

    /** The shard's index in the keyspace, or one of the two constants. */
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
