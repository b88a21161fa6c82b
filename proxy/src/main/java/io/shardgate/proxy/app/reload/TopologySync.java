package io.shardgate.proxy.app.reload;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import io.shardgate.proxy.cluster.ControlPlane;
import io.shardgate.proxy.cluster.health.ServerHealth;
import io.shardgate.proxy.cluster.home.Home;
import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.cluster.layout.Publication;
import io.shardgate.proxy.cluster.layout.ServedTopology;
import io.shardgate.proxy.cluster.layout.StoredTopology;
import io.shardgate.proxy.cluster.layout.TopologyChange;
import io.shardgate.proxy.cluster.layout.TopologyTable;
import io.shardgate.proxy.cluster.layout.TopologyWatch;
import io.shardgate.proxy.cluster.membership.Hold;
import io.shardgate.proxy.cluster.membership.Membership;
import io.shardgate.proxy.cluster.membership.TableHold;
import io.shardgate.proxy.cluster.membership.Wait;
import io.shardgate.proxy.cluster.placement.PlacementChange;
import io.shardgate.proxy.cluster.placement.PrimaryValidator;
import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.config.Topology;
import io.shardgate.proxy.support.time.Clock;
import io.shardgate.proxy.support.time.Scheduler;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.vschema.VSchema;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BiFunction;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Publishes what this proxy's file changes in the stored topology, and serves each version that any proxy publishes. */
final class TopologySync implements Membership.Listener, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(TopologySync.class);
    private static final Duration WATCH_INTERVAL = Duration.ofSeconds(1);
    private static final Duration AFTER_REFUSAL = Duration.ofSeconds(10);

    private final Home home;
    private final Membership membership;
    private final ServerHealth.Listener connections;
    private final BiFunction<Config, PrimaryValidator, ControlPlane> startGeneration;
    private final ControlPools unchecked;
    private final Scheduler scheduler = new Scheduler(Clock.SYSTEM);

    /** Held while a file is applied, which waits for other proxies. So taking up a version must not need it. */
    private final ReentrantLock loading = new ReentrantLock();

    private final ReentrantLock switching = new ReentrantLock();
    private volatile @Nullable Serving serving;
    private volatile @Nullable TopologyChange deferred;
    private boolean joined;

    private record Serving(ServedTopology topology, PrimaryValidator validator, ControlPlane control) {}

    TopologySync(
            Home home,
            Membership membership,
            ServerHealth.Listener connections,
            Config.Control settings,
            BiFunction<Config, PrimaryValidator, ControlPlane> startGeneration) {
        this.home = home;
        this.membership = membership;
        this.connections = connections;
        this.startGeneration = startGeneration;
        unchecked = new ControlPools(settings);
    }

    /** Joins the cluster, and starts the first generation. */
    void start(TopologyChange change) {
        membership.listen(this);
        load(change);
        // A version that was announced before there was a generation has been acknowledged, but not taken up.
        try {
            takeUp();
        } catch (SqlError e) {
            LOG.debug("Cannot read the topology on the home: {}", e.getMessage());
        }
    }

    /** If it throws, nothing has been published, and the running generation stays. */
    void reload(Config file) {
        load(compare(file));
    }

    @Override
    public void takeUp() {
        Serving now = serving;
        if (now != null) {
            TopologyTable.readNewer(home, now.topology().stored()).ifPresent(this::takeUp);
        }
    }

    @Override
    public void close() {
        scheduler.close();
        // Waits for a generation that is starting, which would otherwise never be closed.
        switching.lock();
        try {
            unchecked.close();
        } finally {
            switching.unlock();
        }
    }

    private TopologyChange compare(Config file) {
        Serving now = serving;
        return TopologyChange.of(file, now == null ? null : now.topology());
    }

    private void load(TopologyChange first) {
        loading.lock();
        try {
            for (TopologyChange change = first; ; change = compare(change.view().file())) {
                try {
                    apply(change);
                    return;
                } catch (TopologyTable.Conflict e) {
                    LOG.debug("Another proxy has changed the topology, so the file is compared again");
                } catch (SQLException e) {
                    throw ErrorCode.TOPOLOGY_UNCHANGED.error(
                            change.decidingHome().address() + ": " + Jdbc.reason(e));
                }
            }
        } finally {
            loading.unlock();
        }
    }

    private void apply(TopologyChange change) throws SQLException {
        if (change.next() != null && change.obstacles().isEmpty()) {
            try {
                publish(change);
                return;
            } catch (SqlError refusal) {
                if (!change.outdated()) {
                    throw refusal;
                }
                LOG.warn("Not going back to the file's primaries: {}", refusal.getMessage());
            }
        }
        boolean waits = change.next() != null && !change.outdated();
        if (waits && serving != null && change.stored().isPublished()) {
            // A mistyped address or password is the likelier cause, and validation names it.
            validate(change.nextConfig(), change.inForce());
            throw ErrorCode.TOPOLOGY_UNCHANGED.error(change.describeObstacles());
        }
        ServedTopology served = change.unchanged();
        Config config = served.config();
        serve(served, validate(config, change.stored().isPublished() ? config.topology() : null));
        deferred = waits ? change : null;
        if (waits) {
            LOG.warn("The file's topology can't be published yet: {}", change.describeObstacles());
            retryLater(change, WATCH_INTERVAL);
        } else {
            change.notice().ifPresent(notice -> LOG.warn("{}", notice));
        }
    }

    private void publish(TopologyChange change) throws SQLException {
        Config config = change.nextConfig();
        Topology inForce = change.inForce();
        PrimaryValidator validator = validate(config, inForce);
        PlacementChange moves = PlacementChange.between(change.storedConfig().topology(), config.topology());
        if (change.startsAfresh() || moves.isEmpty()) {
            try (ControlPools pools = new ControlPools(config.control())) {
                commit(change, validator, pools, () -> true);
            }
            return;
        }
        join(change.unchanged());
        Wait wait = Wait.DEFAULT.on(shard -> moves.touches(shard.keyspace()));
        membership.admitGuests(wait);
        long member = membership.id();
        // Tables that move must be empty, and stay so until every proxy routes them anew.
        try (Hold.Granted granted = membership.hold(holdFor(moves, config), wait)) {
            validator = validate(config, inForce);
            if (!granted.lasted()) {
                throw new TopologyTable.Conflict();
            }
            // A fence closes this member's connections, so a proxy that freezes here publishes nothing after losing its
            // hold.
            commit(change, validator, home.pools(), () -> membership.id() == member);
        }
    }

    private static Hold holdFor(PlacementChange moves, Config config) {
        VSchema vschema = config.topology().vschema();
        Set<String> keyspaces =
                vschema.keyspaces().keySet().stream().filter(moves::touches).collect(toSet());
        return (moves.keyspaces().isEmpty()
                        ? TableHold.onTables(vschema, moves.moved(), Wait.DEFAULT.limit())
                        : TableHold.onKeyspaces(vschema, keyspaces, Wait.DEFAULT.limit()))
                .toHold();
    }

    private void commit(
            TopologyChange change, PrimaryValidator validator, ControlPools pools, BooleanSupplier stillValid)
            throws SQLException {
        StoredTopology next = requireNonNull(change.next());
        boolean wasMember = joined;
        // Keeps this proxy from taking up its own version with its earlier file.
        switching.lock();
        try {
            new Publication(change, pools).commit(stillValid);
            deferred = null;
            LOG.info("Published version {} of the topology", next.version().number());
            serve(new ServedTopology(next, change.view()), validator);
        } finally {
            switching.unlock();
        }
        if (wasMember && change.stored().isPublished()) {
            try {
                // A server that is down must not block the change that replaces another server.
                membership.publishAndWait(Wait.DEFAULT.on(shard -> false));
            } catch (SqlError e) {
                LOG.warn("Not every proxy has confirmed the new topology: {}", e.getMessage());
            }
        }
    }

    private void retryLater(TopologyChange change, Duration pause) {
        scheduler.after("publish the file's topology", pause, () -> {
            loading.lock();
            try {
                if (change.equals(deferred)) {
                    retry(change);
                }
            } finally {
                loading.unlock();
            }
        });
    }

    private void retry(TopologyChange change) {
        try {
            if (!change.obstaclesHaveGone()) {
                retryLater(change, WATCH_INTERVAL);
                return;
            }
            TopologyChange again = compare(change.view().file());
            if (again.stored().isAfter(change.stored()) && change.stored().isPublished()) {
                takeUp(again.stored());
            } else {
                load(again);
            }
        } catch (SqlError e) {
            LOG.error("The file's topology can't be published: {}", e.getMessage());
            retryLater(change, AFTER_REFUSAL);
        }
    }

    private PrimaryValidator validate(Config config, @Nullable Topology inForce) {
        Serving now = serving;
        return PrimaryValidator.validate(config, inForce, now == null ? null : now.validator(), connections);
    }

    /** Joining waits for the other proxies to take up the newest version. */
    private void join(ServedTopology served) {
        if (!joined) {
            moveHome(served);
            membership.use(served.config().topology());
            membership.join();
            joined = true;
        }
    }

    private void serve(ServedTopology served, PrimaryValidator validator) throws TopologyTable.Conflict {
        join(served);
        switching.lock();
        try {
            Serving now = serving;
            if (now != null && now.topology().stored().isAfter(served.stored())) {
                throw new TopologyTable.Conflict();
            }
            switchTo(served, validator);
        } finally {
            switching.unlock();
        }
    }

    private void takeUp(StoredTopology stored) {
        switching.lock();
        try {
            Serving now = requireNonNull(serving);
            if (!stored.isAfter(now.topology().stored()) || scheduler.isClosed()) {
                return;
            }
            ServedTopology served =
                    new ServedTopology(stored, now.topology().view().withoutAwaited());
            Config running = now.control().serving().config();
            Config config = served.config().following(running);
            if (config.topology().equals(running.topology())) {
                moveHome(served);
                watch(new Serving(served, now.validator(), now.control()));
            } else {
                switchTo(served, now.validator().forPublished(config));
            }
            // A change that has been waiting was compared with an older version, and could now undo the newer one.
            deferred = null;
            LOG.info("Serving version {} of the topology", stored.version().number());
            if (served.isFileOutdated()) {
                LOG.warn("{}", stored.describeOutdatedFile());
            }
        } finally {
            switching.unlock();
        }
    }

    private void switchTo(ServedTopology served, PrimaryValidator validator) {
        Config config = served.config();
        moveHome(served);
        watch(new Serving(served, validator, startGeneration.apply(config, validator)));
    }

    private void moveHome(ServedTopology served) {
        home.moveTo(served.stored().cluster(), served.home(), served.stored().isPublished());
    }

    private void watch(Serving next) {
        serving = next;
        Topology topology = next.control().serving().topology();
        TopologyWatch watch = new TopologyWatch(next.control().pools(), unchecked);
        Server homePrimary = next.topology().home();
        Stream.concat(topology.servers().stream(), Stream.of(homePrimary))
                .distinct()
                .forEach(server -> {
                    boolean writes =
                            server.equals(homePrimary) || topology.primaries().contains(server);
                    List<String> databases = writes ? topology.databasesOn(server) : null;
                    scheduler.repeatWhile("topology on " + server.address(), () -> WATCH_INTERVAL, () -> {
                        if (next.equals(serving)) {
                            watch.compare(server, next.topology().stored(), databases)
                                    .ifPresent(this::takeUp);
                        }
                        return next.equals(serving);
                    });
                });
    }
}
