package io.shardgate.proxy.app.reload;

import static java.util.Objects.requireNonNull;

import io.netty.channel.EventLoopGroup;
import io.shardgate.proxy.cluster.ControlPlane;
import io.shardgate.proxy.cluster.home.Home;
import io.shardgate.proxy.cluster.layout.TopologyChange;
import io.shardgate.proxy.cluster.membership.Membership;
import io.shardgate.proxy.cluster.placement.PlacementChange;
import io.shardgate.proxy.cluster.placement.PrimaryValidator;
import io.shardgate.proxy.config.Address;
import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.config.Topology;
import io.shardgate.proxy.execution.Services;
import io.shardgate.proxy.execution.statistics.StatisticsStore;
import io.shardgate.proxy.session.connections.Pools;
import io.shardgate.proxy.session.state.Activity;
import io.shardgate.proxy.session.state.Clients;
import io.shardgate.proxy.statement.locks.TableGate;
import io.shardgate.proxy.support.metrics.Monitor;
import io.shardgate.proxy.support.time.Clock;
import io.shardgate.proxy.support.time.Scheduler;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Holds the current generation, and replaces it at a reload. Running statements and open transactions keep the
 * generation that they began with, which is closed once they have all ended.
 */
public final class Deployment implements AutoCloseable {
    private static final Duration RETIREMENT_POLL = Duration.ofMillis(250);

    private final Pools pools;
    private final Home home;
    private final Membership membership;
    private final TableGate gate;
    private final Scheduler scheduler = new Scheduler(Clock.SYSTEM);
    private final Clients clients = new Clients();
    private final List<Generation> open = new CopyOnWriteArrayList<>();
    private final @Nullable Monitor monitor;
    private final TopologySync sync;
    private volatile @Nullable Generation current;

    public Deployment(Config config, EventLoopGroup loops) {
        pools = new Pools(loops);
        monitor = config.admin() == null && config.slowQuery() == null ? null : new Monitor(config.slowQuery());
        TopologyChange found = TopologyChange.of(config, null);
        home = found.openHome();
        membership = new Membership(home, found.storedConfig().topology(), config.control(), name(config));
        gate = new TableGate(membership);
        sync = new TopologySync(home, membership, pools, config.control(), this::startGeneration);
        try {
            sync.start(found);
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    public Services services() {
        return requireNonNull(current).services();
    }

    public TableGate gate() {
        return gate;
    }

    public int borrowedConnections() {
        return pools.borrowed();
    }

    public int borrowedControlConnections() {
        return open.stream()
                .mapToInt(generation -> generation.services().control().pools().borrowed())
                .sum();
    }

    /** Publishes what the file changes in the topology, and serves with its settings. If it throws, the current generation stays. */
    public void replace(Config config) {
        sync.reload(config);
    }

    @Override
    public void close() {
        sync.close();
        Generation last = current;
        if (last != null && open.contains(last)) {
            last.validator().updateRostersAtShutdown();
        }
        open.forEach(this::close);
        scheduler.close();
        membership.close();
        home.close();
    }

    private ControlPlane startGeneration(Config config, PrimaryValidator validator) {
        Generation old = current;
        Generation next = Generation.start(
                old == null ? config : config.following(old.services().config()),
                validator,
                pools,
                membership,
                clients,
                monitor,
                old);
        List<Generation> earlier = List.copyOf(open);
        open.add(next);
        current = next;
        long replacedAt = System.nanoTime();
        for (Generation generation : earlier) {
            generation.services().checks().supersede(PlacementChange.between(generation.topology(), next.topology()));
        }
        if (old != null) {
            retire(old, next, () -> clients.all().filter(client -> client.isOccupiedSince(replacedAt)));
        }
        return next.services().control();
    }

    private void retire(Generation old, Generation next, Supplier<Stream<Activity>> users) {
        scheduler
                .repeatWhile(
                        "retire a generation",
                        () -> RETIREMENT_POLL,
                        () -> users.get().findAny().isPresent())
                .thenRun(() -> close(old));
        // No check of a statement keeps a transaction from committing on a server that is no longer its shard's
        // primary.
        if (old.topology().locations().entrySet().stream()
                .anyMatch(shard -> !isSamePrimary(
                        shard.getValue(), next.topology().locations().get(shard.getKey())))) {
            scheduler.after(
                    "end work on a former primary",
                    next.services().config().drainTimeout(),
                    () -> users.get()
                            .forEach(client ->
                                    client.session().client().connection().close()));
        }
    }

    private static boolean isSamePrimary(Topology.Location old, Topology.@Nullable Location now) {
        return now != null && now.primary().address().equals(old.primary().address());
    }

    private static String name(Config config) {
        // In containers, every proxy has the same listener and process id.
        String host = System.getenv("HOSTNAME");
        return "%s, process %d%s"
                .formatted(
                        Address.of(config.frontend().address()),
                        ProcessHandle.current().pid(),
                        host == null ? "" : " on " + host);
    }

    private void close(Generation generation) {
        if (open.remove(generation)) {
            generation.close();
            StatisticsStore statistics = generation.services().statistics();
            if (open.stream().noneMatch(other -> other.services().statistics().equals(statistics))) {
                statistics.close();
            }
        }
    }
}
