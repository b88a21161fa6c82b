package io.shardgate.routing.planner.exchange;

import io.shardgate.routing.plan.Site;
import io.shardgate.routing.plan.route.Route;
import io.shardgate.vschema.Keyspace;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where the rows of an intermediate result are. */
sealed interface Distribution {
    // A deadlock needs a thread that initializes OnCoordinator first, and that class is instantiated only here.
    @SuppressWarnings("ClassInitializationDeadlock")
    Distribution COORDINATOR = new OnCoordinator();

    /** All rows are on the coordinator. */
    record OnCoordinator() implements Distribution {}

    /** Every shard of the keyspace has all rows. Null means any keyspace, as for a query without tables. */
    record Everywhere(@Nullable Keyspace keyspace) implements Distribution {}

    /** Each row is on one of the route's shards. Any one of {@code partitionings} determines which. */
    record Partitioned(Route route, List<Partitioning> partitionings) implements Distribution {}

    /** The shards to query in order to read every row exactly once. */
    default Site site(Keyspace home) {
        return switch (this) {
            case Partitioned partitioned -> new Site.Shards(partitioned.route());
            case Everywhere(Keyspace keyspace)
            when keyspace != null && !keyspace.equals(home) -> new Site.Shards(Route.firstShard(keyspace));
            default -> Site.COORDINATOR;
        };
    }

    /** The same shards, with other partitionings. Rows that are not partitioned have none to replace. */
    default Distribution with(List<Partitioning> others) {
        return this instanceof Partitioned partitioned ? new Partitioned(partitioned.route(), others) : this;
    }

    /** The shards of {@link #site}, with nothing known about which shard holds which row. */
    default Distribution atSite(Keyspace home) {
        return site(home) instanceof Site.Shards(Route route) ? new Partitioned(route, List.of()) : COORDINATOR;
    }

    default List<Partitioning> partitionings() {
        return List.of();
    }

    /** Whether every shard that holds some of {@code other}'s rows has all the rows of this distribution. */
    default boolean isWholeAt(Distribution other, Keyspace home) {
        return switch (this) {
            case OnCoordinator self -> other instanceof OnCoordinator;
            case Partitioned(Route route, List<Partitioning> partitionings) ->
                route instanceof Route.Fixed
                        && other instanceof Partitioned partitioned
                        && partitioned.route().equals(route);
            case Everywhere(Keyspace keyspace) ->
                keyspace == null
                        || keyspace.equals(
                                switch (other) {
                                    case OnCoordinator coordinator -> home;
                                    case Everywhere everywhere -> everywhere.keyspace();
                                    case Partitioned partitioned ->
                                        partitioned.route().keyspace();
                                });
        };
    }
}
