package io.shardgate.routing.planner.exchange;

import io.shardgate.routing.plan.Site;
import io.shardgate.routing.plan.route.Route;
import io.shardgate.vschema.Keyspace;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where the rows of an intermediate result are. */
sealed interface Distribution {
    // The two could wait for each other only if a thread began with OnCoordinator, which is created nowhere else.
    @SuppressWarnings("ClassInitializationDeadlock")
    Distribution COORDINATOR = new OnCoordinator();

    /** All on the coordinator. */
    record OnCoordinator() implements Distribution {}

    /** All on each shard of a keyspace, or of any when none is given. */
    record Everywhere(@Nullable Keyspace keyspace) implements Distribution {}

    /** Each on one of a route's shards. Any of {@code partitionings} tells which. */
    record Partitioned(Route route, List<Partitioning> partitionings) implements Distribution {
        Partitioned with(List<Partitioning> others) {
            return new Partitioned(route, others);
        }
    }

    /** A site from which the rows can be read, each once. */
    default Site site(Keyspace home) {
        return switch (this) {
            case Partitioned partitioned -> new Site.Shards(partitioned.route());
            case Everywhere(Keyspace keyspace)
            when keyspace != null && !keyspace.equals(home) ->
                new Site.Shards(new Route.Fixed(keyspace, keyspace.shards().getFirst()));
            default -> Site.COORDINATOR;
        };
    }

    default List<Partitioning> partitionings() {
        return List.of();
    }

    /** Whether each shard that holds {@code other}'s rows has all of these. */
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
