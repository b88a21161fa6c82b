package io.shardgate.proxy.execution.exchange;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.mysql.protocol.ServerError;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.session.state.Diagnostics;
import io.shardgate.proxy.session.state.Settings;
import io.shardgate.proxy.transaction.Restart;
import io.shardgate.proxy.transaction.StatementScope;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.CopyLayout;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.Fragment;
import io.shardgate.routing.plan.Movement;
import io.shardgate.routing.plan.Site;
import io.shardgate.routing.plan.Step;
import io.shardgate.routing.plan.route.Route;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.key.ColumnType;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Runs a plan's steps for one execution, inside {@link StatementScope#acrossSteps} or {@code atomically}. */
public final class ExchangeSteps {
    /** Raised when a dynamic filter's IN list is too long. The client didn't write that list, so isn't warned. */
    private static final int RANGE_OPTIMIZER_GAVE_UP = 3170;

    private final StatementContext context;
    private final Shard coordinator;
    private final Settings settings;
    private final Effects.Access access;
    private Diagnostics raised = Diagnostics.NONE;
    private long movedBytes;

    /**
     * @param settings the settings for SQL that holds the client's expressions
     * @param access how the fragments read; never WRITE
     */
    public ExchangeSteps(StatementContext context, Shard coordinator, Settings settings, Effects.Access access) {
        this.context = context;
        this.coordinator = coordinator;
        this.settings = settings;
        this.access = access;
        context.arguments().forgetSteps();
    }

    /** A fixed route, as to a reference table, says nothing about where the statement's rows are. */
    public static Shard chooseCoordinator(StatementContext context, Keyspace home, Stream<Fragment> fragments) {
        Stream<Route> routes = fragments.flatMap(
                fragment -> fragment.site() instanceof Site.Shards(Route route) ? Stream.of(route) : Stream.empty());
        return coordinatorFor(context, home, routes.filter(route -> !(route instanceof Route.Fixed)));
    }

    /** Prefers a shard that one of the routes selects alone. Otherwise any shard will do, so that none becomes hot. */
    public static Shard coordinatorFor(StatementContext context, Keyspace home, Stream<Route> routes) {
        return routes.filter(route -> route.keyspace().equals(home))
                .map(route -> route.targets(context.arguments()))
                .filter(shards -> shards.size() == 1)
                .map(List::getFirst)
                .findFirst()
                .orElseGet(() -> context.transactions().anyShard(home));
    }

    /** Every shard that the steps and one further site may need, in the order in which all sessions open shards. */
    public static List<Shard> possibleShards(
            StatementContext context, Shard coordinator, List<Step> steps, Site further) {
        Stream<Site> sites = steps.stream()
                .flatMap(step -> step instanceof Step.Exchange exchange
                        ? Stream.of(step.source().site(), exchange.destination())
                        : Stream.of(step.source().site()));
        return Stream.concat(sites, Stream.of(further, Site.COORDINATOR))
                .flatMap(site -> shardsOf(site, coordinator, context).stream())
                .distinct()
                .sorted(Shard.ORDER)
                .toList();
    }

    private static List<Shard> shardsOf(Site site, Shard coordinator, StatementContext context) {
        return site instanceof Site.Shards(Route route) ? route.targets(context.arguments()) : List.of(coordinator);
    }

    /** The connections to the site's shards, with the client's settings. */
    public List<ShardConnection> open(Site site) {
        List<ShardConnection> connections = context.transactions().open(shardsOf(site, coordinator, context), access);
        connections.forEach(connection -> connection.use(settings));
        return connections;
    }

    /** The warnings that the client's conditions and expressions have raised in the steps so far. */
    public Diagnostics warnings() {
        return raised;
    }

    public void run(List<Step> steps) {
        for (Step step : steps) {
            try {
                switch (step) {
                    case Step.Exchange exchange -> exchange(exchange);
                    case Step.KeyFetch filter -> readFilterKeys(filter);
                }
            } catch (ServerError error) {
                throw EarlyFault.ifOfValues(error);
            }
        }
    }

    private void readFilterKeys(Step.KeyFetch step) {
        DynamicFilterKeys keys = new DynamicFilterKeys(step);
        new FragmentReader(context, step.name(), open(step.source().site()))
                .read(FragmentReader.cellOf(step.source().sql(), step.type()), keys);
        keys.keys().ifPresent(found -> context.arguments().setFetchedKeys(step.name(), found));
    }

    private void exchange(Step.Exchange exchange) {
        List<Shard> destinations = shardsOf(exchange.destination(), coordinator, context);
        if (!reachesFew(exchange, destinations)) {
            // Opening all the destinations together takes one round trip.
            context.transactions().open(destinations, access);
        }
        Map<Long, Boolean> hot = hotKeys(exchange.movement(), destinations);
        List<ShardConnection> sources = open(exchange.source().site());
        SqlTemplate fragment = exchange.source().sql();
        ShardConnection first = sources.getFirst();
        CopyLayout typed = ComputedTypes.complete(
                exchange.copy(),
                first,
                () -> context.rendering().render(fragment, first.shard()).text());
        CopyLayout layout = ColumnDefaults.complete(
                typed, new FragmentReader(context, "defaults of " + exchange.name(), List.of(first)));
        List<ColumnType> types = Lists.map(layout.columns(), column -> requireNonNull(column.type()));
        Partitioner partitioner = new Partitioner(exchange.movement(), destinations, types, hot);
        List<String> hash =
                exchange.movement() instanceof Movement.ByHash byHash ? List.of(asCell(byHash.hash())) : List.of();
        long movedBefore = movedBytes;
        try (ExchangeSink sink = new ExchangeSink(
                layout,
                partitioner,
                sources,
                shard -> context.open(shard, access),
                bytes -> count(bytes, exchange, movedBefore))) {
            Diagnostics warnings = new FragmentReader(context, exchange.name(), sources)
                    .read(FragmentReader.cellsOf(fragment, types, hash), sink);
            raised = raised.plus(warnings.without(warning -> warning.code() == RANGE_OPTIMIZER_GAVE_UP));
            context.arguments().setReceivers(exchange.name(), sink.receivers());
            long start = System.nanoTime();
            Map<Shard, Long> received = sink.finish(shardsOf(exchange.arrival(), coordinator, context));
            context.listener().moved(exchange, received, movedBytes - movedBefore, start);
        }
    }

    /** Whether so few rows are expected that it is cheaper to open each destination when its first row comes. */
    private boolean reachesFew(Step.Exchange exchange, List<Shard> destinations) {
        return access == Effects.Access.READ
                && exchange.movement() instanceof Movement.ByVindex
                && exchange.estimate().rows() * 2 <= destinations.size();
    }

    private void count(long bytes, Step.Exchange exchange, long movedBefore) {
        movedBytes += bytes;
        if (exchange.movement() instanceof Movement.Broadcast(long most) && movedBytes - movedBefore > most) {
            throw new Restart(Restart.Reason.OVERSIZED_BROADCAST, ErrorCode.EXCHANGE_TOO_LARGE.error(most));
        }
        long limit = context.config().exchange().maxBytes();
        if (movedBytes > limit) {
            throw ErrorCode.EXCHANGE_TOO_LARGE.error(limit);
        }
    }

    /** For the hash of each hot key, whether its rows go round-robin. MySQL hashes these keys as it does the rows'. */
    private Map<Long, Boolean> hotKeys(Movement movement, List<Shard> destinations) {
        if (!(movement instanceof Movement.ByHash byHash) || byHash.hot().isEmpty()) {
            return Map.of();
        }
        String query = "SELECT " + Lists.join(", ", byHash.hot(), key -> asCell(key.hash())) + " LIMIT 1";
        ShardConnection connection =
                context.open(destinations.getFirst(), access).use(settings);
        byte[] @Nullable [] hashes = connection.query(query).getFirst();
        Map<Long, Boolean> roundRobin = new HashMap<>();
        for (int index = 0; index < hashes.length; index++) {
            byte[] hash = hashes[index];
            if (hash != null) {
                roundRobin.putIfAbsent(
                        Partitioner.parse(hash), byHash.hot().get(index).roundRobin());
            }
        }
        return roundRobin;
    }

    private static String asCell(String hash) {
        return "CAST(" + hash + " AS BINARY)";
    }
}
