package io.shardgate.routing.plan.route;

import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.Shard;
import java.util.BitSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A route that an earlier step of the plan narrows at run time. Before that step, it equals {@code within}. */
public sealed interface Narrowed extends Route {
    Route within();

    /** The shards that the step has selected; null if it hasn't run or has given up. */
    @Nullable
    BitSet found(Arguments arguments);

    @Override
    default Keyspace keyspace() {
        return within().keyspace();
    }

    @Override
    default BitSet shards(Arguments arguments) {
        BitSet shards = within().shards(arguments);
        BitSet found = found(arguments);
        if (found != null) {
            shards.and(found);
        }
        // One shard must run the query even if none can match. Pick one that has the earlier steps' copies.
        if (shards.isEmpty()) {
            shards.set(keyspace().indexOf(within().targets(arguments).getFirst()));
        }
        return shards;
    }

    VindexKey key();

    @Override
    default List<VindexKey> keys() {
        return List.of(key());
    }

    @Override
    default Rank rank() {
        return within().rank().compareTo(Rank.LIST) < 0 ? within().rank() : Rank.LIST;
    }

    /** The shards that the keys of a dynamic filter map to. */
    record ByFetchedKeys(VindexKey key, String fetch, Route within) implements Narrowed {
        @Override
        public @Nullable BitSet found(Arguments arguments) {
            List<FetchedKey> keys = arguments.fetchedKeys(fetch);
            if (keys == null) {
                return null;
            }
            BitSet shards = new BitSet();
            keys.forEach(found -> shards.or(shardsOf(found)));
            return shards;
        }

        public BitSet shardsOf(FetchedKey found) {
            return key.shardsOf(key.mapper().equalTo(List.of(found.value())));
        }
    }

    /** The shards that an exchange has sent rows to. */
    record ByArrival(VindexKey key, String exchange, Route within) implements Narrowed {
        @Override
        public @Nullable BitSet found(Arguments arguments) {
            Set<Shard> receivers = arguments.receivers(exchange);
            if (receivers == null) {
                return null;
            }
            BitSet shards = new BitSet();
            receivers.forEach(shard -> shards.set(key.keyspace().indexOf(shard)));
            return shards;
        }
    }
}
