package io.shardgate.routing.plan.route;

import io.shardgate.routing.sql.syntax.Span;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.key.Value;
import io.shardgate.vschema.range.Destination;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How to find, from a statement's values, the shards that may hold the rows of a table that it needs. */
public sealed interface Route permits Route.Listing, Route.Everywhere, Route.Fixed, Route.ByKey, Route.AnyOf, Narrowed {
    Comparator<Route> BEST_FIRST = Comparator.comparing(Route::rank).thenComparingInt(Route::cost);

    /** From the narrowest kind of route to the widest. */
    enum Rank {
        UNIQUE_VALUE,
        VALUE,
        LIST,
        RANGE,
        TUPLES,
        LEADING_COLUMNS,
        SCATTER
    }

    Keyspace keyspace();

    /** Indexes into the keyspace's shards, in a set that the caller may change. */
    BitSet shards(Arguments arguments);

    /** As {@link #shards}, but it may stop once it has found two. */
    default BitSet firstShards(Arguments arguments) {
        return shards(arguments);
    }

    Rank rank();

    /** The functional vindexes that the route uses. */
    default List<VindexKey> keys() {
        return List.of();
    }

    /** The routes by lookup vindex within this route, which must be looked up before it narrows. */
    default List<ByLookup> lookups() {
        return List.of();
    }

    default int cost() {
        return keys().stream()
                .mapToInt(key -> key.vindex().vindex().cost())
                .max()
                .orElse(0);
    }

    /** The shards to run on. If none can match, the first still runs, to give the columns and any aggregate's row. */
    default List<Shard> targets(Arguments arguments) {
        BitSet shards = shards(arguments);
        return shards.isEmpty()
                ? List.of(keyspace().shards().getFirst())
                : shards.stream().mapToObj(keyspace().shards()::get).toList();
    }

    record Everywhere(Keyspace keyspace) implements Route {
        @Override
        public BitSet shards(Arguments arguments) {
            return keyspace.shardsOf(Destination.ALL);
        }

        @Override
        public Rank rank() {
            return Rank.SCATTER;
        }
    }

    /** A table that lives whole on one shard. */
    record Fixed(Keyspace keyspace, Shard shard) implements Route {
        @Override
        public BitSet shards(Arguments arguments) {
            BitSet shards = new BitSet();
            shards.set(keyspace.indexOf(shard));
            return shards;
        }

        @Override
        public Rank rank() {
            return Rank.UNIQUE_VALUE;
        }
    }

    /** A route that may come from an IN list. */
    sealed interface Listing extends Route permits ByValues, ByLookup {
        /** The IN list, if each shard can be sent just its own part of it. */
        Optional<Span> splittableList();

        /** The items of {@link #splittableList}, each with its shards. */
        List<Placed> items(Arguments arguments);
    }

    /** A route by one vindex. */
    sealed interface ByKey extends Route permits ByValues, ByRange, ByPrefix, ByInsertedRows {
        VindexKey key();

        @Override
        default Keyspace keyspace() {
            return key().keyspace();
        }

        @Override
        default List<VindexKey> keys() {
            return List.of(key());
        }
    }

    /** A range of an ordered vindex. The lower bound counts as inclusive, as a shard's range includes its start. */
    record ByRange(
            VindexKey key, @Nullable Span low, @Nullable Span high, boolean excludesHigh) implements ByKey {
        @Override
        public BitSet shards(Arguments arguments) {
            Value from = low == null ? null : arguments.value(low);
            Value to = high == null ? null : arguments.value(high);
            return key.shardsOf(
                    to != null && excludesHigh
                            ? key.mapper().below(from, to)
                            : key.mapper().between(from, to));
        }

        @Override
        public Rank rank() {
            return Rank.RANGE;
        }
    }

    record ByPrefix(VindexKey key, Span pattern) implements ByKey {
        @Override
        public BitSet shards(Arguments arguments) {
            return key.shardsOf(key.mapper().like(arguments.value(pattern)));
        }

        @Override
        public Rank rank() {
            return Rank.VALUE;
        }
    }

    /** The union of the routes of the arms of an OR or a UNION. */
    record AnyOf(List<Route> routes) implements Route {
        @Override
        public Keyspace keyspace() {
            return routes.getFirst().keyspace();
        }

        @Override
        public BitSet shards(Arguments arguments) {
            BitSet shards = new BitSet();
            routes.forEach(route -> shards.or(route.shards(arguments)));
            return shards;
        }

        @Override
        public Rank rank() {
            return Stream.concat(Stream.of(Rank.LIST), routes.stream().map(Route::rank))
                    .max(Comparator.naturalOrder())
                    .orElseThrow();
        }

        @Override
        public int cost() {
            return routes.stream().mapToInt(Route::cost).max().orElseThrow();
        }

        @Override
        public List<ByLookup> lookups() {
            return routes.stream().flatMap(route -> route.lookups().stream()).toList();
        }

        @Override
        public List<VindexKey> keys() {
            return routes.stream()
                    .flatMap(route -> route.keys().stream())
                    .distinct()
                    .toList();
        }
    }

    static Route firstShard(Keyspace keyspace) {
        return new Fixed(keyspace, keyspace.shards().getFirst());
    }
}
