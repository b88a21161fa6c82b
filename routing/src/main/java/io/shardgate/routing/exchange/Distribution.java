package io.shardgate.routing.exchange;

import io.shardgate.routing.plan.Site;
import io.shardgate.routing.route.Route;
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

    /** Each on one of a route's shards. Any of {@code placings} tells which. */
    record Spread(Route route, List<Placing> placings) implements Distribution {
        Spread with(List<Placing> others) {
            return new Spread(route, others);
        }
    }

    /** A site from which the rows can be read, each once. */
    default Site site(Keyspace home) {
        return switch (this) {
            case Spread spread -> new Site.Shards(spread.route());
            case Everywhere(Keyspace keyspace)
            when keyspace != null && !keyspace.equals(home) ->
                new Site.Shards(new Route.Fixed(keyspace, keyspace.shards().getFirst()));
            default -> Site.COORDINATOR;
        };
    }

    default List<Placing> placings() {
        return List.of();
    }

    /** Whether each shard that holds {@code other}'s rows has all of these. */
    default boolean isWholeAt(Distribution other, Keyspace home) {
        return switch (this) {
            case OnCoordinator self -> other instanceof OnCoordinator;
            case Spread(Route route, List<Placing> placings) ->
                route instanceof Route.Fixed
                        && other instanceof Spread spread
                        && spread.route().equals(route);
            case Everywhere(Keyspace keyspace) ->
                keyspace == null
                        || keyspace.equals(
                                switch (other) {
                                    case OnCoordinator coordinator -> home;
                                    case Everywhere everywhere -> everywhere.keyspace();
                                    case Spread spread -> spread.route().keyspace();
                                });
        };
    }
}
