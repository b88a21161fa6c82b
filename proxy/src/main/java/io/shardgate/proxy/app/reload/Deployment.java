package io.shardgate.proxy.app.reload;

import io.netty.channel.EventLoopGroup;
import io.shardgate.proxy.cluster.home.Home;
import io.shardgate.proxy.cluster.membership.Membership;
import io.shardgate.proxy.config.Address;
import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.execution.Services;
import io.shardgate.proxy.execution.statistics.StatisticsStore;
import io.shardgate.proxy.session.connections.Pools;
import io.shardgate.proxy.session.state.Clients;
import io.shardgate.proxy.statement.locks.TableGate;
import io.shardgate.proxy.support.metrics.Monitor;
import io.shardgate.proxy.support.time.Clock;
import io.shardgate.proxy.support.time.Scheduler;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BooleanSupplier;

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
    private volatile Generation current;

    public Deployment(Config config, EventLoopGroup loops) {
        pools = new Pools(loops);
        Monitor monitor = config.admin() == null && config.slowQuery() == null ? null : new Monitor(config.slowQuery());
        home = Home.of(config);
        membership = new Membership(home, config.topology(), config.control(), name(config));
        gate = new TableGate(membership);
        try {
            current = Generation.start(config, pools, membership, clients, monitor, null);
        } catch (RuntimeException e) {
            membership.close();
            home.close();
            throw e;
        }
        open.add(current);
    }

    public Services services() {
        return current.services();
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

    /** Calls must not overlap. If it throws, the current generation stays. */
    public void replace(Config config) {
        Generation old = current;
        Generation next = Generation.start(
                config.following(old.services().config()),
                pools,
                membership,
                clients,
                old.services().monitor(),
                old);
        open.add(next);
        current = next;
        long replacedAt = System.nanoTime();
        BooleanSupplier inUse = () -> clients.all().anyMatch(client -> client.isOccupiedSince(replacedAt));
        scheduler
                .repeatWhile("retire a generation", () -> RETIREMENT_POLL, inUse)
                .thenRun(() -> close(old));
    }

    @Override
    public void close() {
        if (open.contains(current)) {
            current.validator().updateRostersAtShutdown();
        }
        open.forEach(this::close);
        scheduler.close();
        membership.close();
        home.close();
    }

    private static String name(Config config) {
        return "%s, process %d"
                .formatted(
                        Address.of(config.frontend().address()),
                        ProcessHandle.current().pid());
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
