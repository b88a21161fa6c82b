package io.shardgate.proxy.cluster.membership;

import static io.shardgate.proxy.cluster.membership.Acknowledgements.CHECK_INTERVAL;

import io.shardgate.proxy.cluster.home.Home;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.cluster.jdbc.MemberGate;
import io.shardgate.proxy.cluster.jdbc.Pause;
import io.shardgate.proxy.config.Address;
import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.config.Topology;
import io.shardgate.proxy.mysql.client.BackendConnection;
import io.shardgate.proxy.mysql.client.ShardPool;
import io.shardgate.proxy.mysql.client.ShardUnavailable;
import io.shardgate.proxy.support.time.Clock;
import io.shardgate.proxy.support.time.Scheduler;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.vschema.Shard;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** This proxy's place in its cluster. One lasts for the process, through any number of incarnations. */
public final class Membership implements MemberGate, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Membership.class);
    private static final Duration RETRY_INTERVAL = Duration.ofMillis(200);
    private static final Duration LONGEST_LEAVE = Duration.ofSeconds(2);
    private static final Duration LONGEST_REJOIN = Duration.ofSeconds(5);
    private static final Wait JOINING = Wait.DEFAULT.on(shard -> false);

    private final Home home;
    private final Servers servers;
    private final Scheduler scheduler = new Scheduler(Clock.SYSTEM);
    private final Semaphore wakeUps = new Semaphore(0);
    private final HoldRegistry holds = new HoldRegistry(wakeUps::release);
    private final Listeners listeners = new Listeners();
    private final LongAdder expulsions = new LongAdder();
    private final LongAdder timesFenced = new LongAdder();
    private final Fencer fencer;
    private final Acknowledgements acknowledgements;
    private final Guests guests;
    private final Notices notices;
    private final Incarnation.Parts parts;
    private final AtomicReference<Standing> standing;
    private volatile Consumer<Predicate<Address>> disconnect = which -> {};

    /** Calls never overlap, and may block. A call that throws is repeated. No listener may wait for a publication. */
    public interface Listener {
        /** Comes before a new member may serve. A member is dropped once it has left or is fenced on every primary. */
        default void othersChanged(Set<Long> others) {}

        /** Reads whatever may have been published. The version is acknowledged when every listener has returned. */
        default void takeUp() {}

        /** This proxy is no member: it has been fenced, or it started while the home was down. */
        default void left() {}

        /** Follows {@link #othersChanged} and {@link #takeUp}. A fenced proxy serves again when this has returned. */
        default void joined() {}
    }

    /** A snapshot for metrics. */
    public record Counters(boolean joined, int members, int fencing, int holds, long expulsions, long timesFenced) {}

    private enum Phase {
        JOINING,
        GUEST,
        JOINED
    }

    private record Standing(Incarnation self, Phase phase, long sinceNanos) {
        Standing(Incarnation self, Phase phase) {
            this(self, phase, System.nanoTime());
        }
    }

    /** @param name what logs and {@code status} call this proxy */
    public Membership(Home home, Topology topology, Config.Control settings, String name) {
        this.home = home;
        servers = new Servers(home, topology, settings);
        fencer = new Fencer(servers, scheduler, wakeUps::release, which -> disconnect.accept(which));
        acknowledgements = new Acknowledgements(home, fencer);
        guests = new Guests(home);
        home.pools().belongTo(this);
        parts = new Incarnation.Parts(home, servers, name, fencer, holds, listeners, scheduler, wakeUps, expulsions);
        standing = new AtomicReference<>(new Standing(new Incarnation(true, parts, this::fenced), Phase.JOINING));
        notices = new Notices(home, this);
    }

    /** For work that requires every proxy to be stopped. It is always alone, and needs no closing. */
    public static Membership outsideCluster(Config config) {
        Topology topology = config.topology();
        Home unused = new Home(0, topology.primaries().getFirst(), config.control());
        Membership membership = new Membership(unused, topology, config.control(), "");
        membership.listeners.joined(false, () -> false);
        membership.advance(membership.self(), Phase.JOINED);
        return membership;
    }

    /**
     * Returns when this proxy has joined, or has found the home unusable. It then serves as a guest, and joins later.
     *
     * @throws SqlError if another member neither acknowledges this proxy nor can be fenced
     */
    public void join() {
        Incarnation self = self();
        self.start();
        try {
            join(self, JOINING.checking(() -> acknowledgements.requireHome(self, RETRY_INTERVAL)));
        } catch (SqlError e) {
            if (self.outage() == null && !self.hasEnded()) {
                throw e;
            }
            if (advance(self, Phase.GUEST)) {
                listeners.left();
                joinInBackground(self);
            }
        }
    }

    public Home home() {
        return home;
    }

    public Notices notices() {
        return notices;
    }

    /** Sets the servers to fence on. */
    public void use(Topology topology) {
        servers.use(topology);
    }

    /** This incarnation's id, which is positive and never used again. */
    public long id() {
        return self().id;
    }

    /** If true, a proxy that joins later starts serving only after this call. */
    public boolean isAlone() {
        Standing now = standing.get();
        return now.phase() == Phase.JOINED && now.self().view().members().size() <= 1;
    }

    /** Whether this proxy has been fenced, and has yet to join again. Never blocks. */
    public boolean isRejoining() {
        Standing now = standing.get();
        return !now.self().first && now.phase() != Phase.JOINED;
    }

    /** Returns when this proxy has rejoined, or after about the time that a rejoin should take. */
    public void awaitRejoin() {
        long deadline = System.nanoTime() + LONGEST_REJOIN.toNanos();
        while (isRejoining() && !scheduler.isClosed() && System.nanoTime() - deadline < 0) {
            Pause.of(CHECK_INTERVAL);
        }
    }

    /** The listener is told the present state before this returns. */
    public void listen(Listener listener) {
        listeners.add(listener);
    }

    public void enforce(String kind, Hold.Handler handler) {
        holds.register(kind, handler);
    }

    /** Sets what closes the pooled connections to some servers, when a fence rules them out. It must not block. */
    public void disconnectWith(Consumer<Predicate<Address>> action) {
        disconnect = action;
    }

    /** Returns when every other member's listeners have run, or the member is fenced. A lone proxy sends no query. */
    public void publishAndWait(Wait wait) {
        if (!isAlone()) {
            Incarnation self = awaitJoined(wait);
            acknowledgements.awaitVersion(self, acknowledgements.raiseVersion(self), wait);
        }
    }

    /** Returns when each guest that uses these shards has joined or is fenced. A guest knows of no holds. */
    public void admitGuests(Wait wait) {
        Incarnation self = awaitJoined(wait);
        AtomicBoolean anyGuest = new AtomicBoolean();
        scheduler.runForEach("look for guests", servers.primariesOf(wait.shards()), wait.limit(), server -> {
            try (Connection connection = servers.connect(server)) {
                anyGuest.compareAndSet(false, guests.enrol(connection));
            } catch (SQLException e) {
                LOG.debug("Cannot look for guests on {}: {}", server.address(), Jdbc.reason(e));
            }
        });
        if (anyGuest.get()) {
            acknowledgements.awaitVersion(self, acknowledgements.raiseVersion(self), wait);
        }
    }

    /** Returns when every proxy, this one included, has drained what the hold covers, or is fenced. */
    public Hold.Granted hold(Hold hold, Wait wait) {
        Incarnation self = awaitJoined(wait);
        long id = ThreadLocalRandom.current().nextLong(Long.MAX_VALUE);
        CompletableFuture<?> drained = holds.addOwn(id, hold);
        Hold.Granted granted = new Hold.Granted() {
            @Override
            public boolean lasted() {
                return isStillMember(self);
            }

            @Override
            public void close() {
                holds.removeOwn(id);
                if (!isAlone()) {
                    wakeUps.release();
                }
            }
        };
        try {
            if (!isAlone()) {
                // A member that has become alone reports nothing more.
                acknowledgements.awaitOthers(
                        self,
                        wait,
                        view -> view.members().size() == 1
                                || view.member(self.id)
                                        .orElseThrow()
                                        .report()
                                        .holds()
                                        .containsKey(id),
                        member -> member.report().honoured().contains(id));
            }
            acknowledgements.await(
                    self,
                    wait,
                    () -> drained,
                    () -> holds.isDrained(id) ? null : "open work on this proxy has not ended");
            return granted;
        } catch (RuntimeException e) {
            granted.close();
            throw e;
        }
    }

    /** Enrols the guests that have left a row on this primary. */
    public void enrolGuests(Connection primary) throws SQLException {
        Standing now = standing.get();
        if (now.phase() == Phase.JOINED && now.self().outage() == null) {
            guests.enrol(primary);
        }
    }

    /**
     * Whether this work must get no pooled connection, because this proxy is fenced or the work began before it rejoined.
     * Such work may rest on an outdated layout, schema or hold. Never blocks.
     */
    public <T> boolean fences(T work, BegunBy<T> begunBy) {
        Standing now = standing.get();
        return !now.self().first && (now.phase() != Phase.JOINED || begunBy.test(work, now.sinceNanos()));
    }

    /** Whether some work had begun by a {@link System#nanoTime}. */
    public interface BegunBy<T> {
        boolean test(T work, long nanos);
    }

    @Override
    public long enter(Server server) throws SQLException {
        Standing now = standing.get();
        Incarnation self = now.self();
        if (self.hasEnded() || !(self.first || self.isEnrolled())) {
            throw new SQLException(fencedError().getMessage());
        }
        fencer.finishOn(server);
        if (now.phase() == Phase.GUEST
                && !guests.isRegistered(server)
                && servers.primaries().contains(server)) {
            try (Connection connection = servers.connect(server)) {
                guests.register(connection, server, self.asMember());
            }
        }
        return self.id;
    }

    @Override
    public void pass(Connection connection, long member) throws SQLException {
        if (!passes(member, Fence.isClosed(connection, member))) {
            throw new SQLException(fencedError().getMessage());
        }
    }

    /** Adds to a pool's checks, so that a fence of this member finds and kills the pool's connections. */
    public ShardPool.Admission admission(Shard shard, Server server, ShardPool.Admission checks) {
        return new ShardPool.Admission() {
            @Override
            public void beforeConnecting() {
                checks.beforeConnecting();
            }

            @Override
            public void reached(String run) {
                checks.reached(run);
            }

            @Override
            public BackendConnection logIn(Function<Map<String, String>, BackendConnection> login) {
                return logInAsMember(shard, server, login);
            }
        };
    }

    private BackendConnection logInAsMember(
            Shard shard, Server server, Function<Map<String, String>, BackendConnection> login) {
        long member;
        try {
            member = enter(server);
        } catch (SQLException e) {
            throw new ShardUnavailable(shard.toString(), Jdbc.reason(e));
        }
        BackendConnection connection = login.apply(Map.of(ATTRIBUTE, Long.toString(member)));
        try {
            if (!passes(member, Fence.isClosed(connection, member))) {
                throw fencedError();
            }
            fencer.finishOn(server);
            return connection;
        } catch (SQLException e) {
            connection.close();
            throw new ShardUnavailable(shard.toString(), Jdbc.reason(e));
        } catch (RuntimeException e) {
            connection.close();
            throw e;
        }
    }

    public Counters counters() {
        Standing now = standing.get();
        List<Member> members = now.self().view().members();
        int expelled = (int) members.stream().filter(Member::expelled).count();
        return new Counters(
                now.phase() == Phase.JOINED,
                members.size() - expelled,
                expelled,
                holds.size(),
                expulsions.sum(),
                timesFenced.sum());
    }

    /** Leaves the cluster. If some server doesn't answer, the other members finish by fencing this one. */
    @Override
    public void close() {
        Incarnation self = self();
        boolean wasOpen = !scheduler.isClosed();
        CompletableFuture<Void> stopped = self.end();
        if (wasOpen && self.isEnrolled() && self.outage() == null) {
            scheduler.runForEach("leave the cluster", List.of(self), LONGEST_LEAVE, leaving -> leave(leaving, stopped));
        }
        scheduler.close();
        servers.close();
    }

    private void leave(Incarnation self, CompletableFuture<Void> stopped) {
        boolean gone = fencer.killEverywhere(self.asMember(), LONGEST_LEAVE.dividedBy(2));
        // A poll that found the row missing would write it again.
        stopped.join();
        try (Connection connection = servers.connect(home.primary())) {
            MemberTable table = new MemberTable(connection, home.cluster());
            if (gone) {
                table.remove(self.id);
            } else {
                table.expel(self.id);
            }
        } catch (SQLException e) {
            LOG.info("Cannot tell the home that this proxy has stopped: {}", Jdbc.reason(e));
        }
    }

    private Incarnation self() {
        return standing.get().self();
    }

    private boolean advance(Incarnation self, Phase phase) {
        Standing now = standing.get();
        return now.self().equals(self) && standing.compareAndSet(now, new Standing(self, phase));
    }

    private boolean passes(long member, boolean gateClosed) {
        Incarnation self = self();
        if (gateClosed && self.id == member) {
            fenced(self);
        }
        return !gateClosed && self.id == member;
    }

    private void fenced(Incarnation old) {
        Incarnation next = new Incarnation(false, parts, this::fenced);
        standing.updateAndGet(
                now -> now.self().equals(old) && !old.hasEnded() ? new Standing(next, Phase.JOINING) : now);
        if (!self().equals(next)) {
            return;
        }
        LOG.warn("Another proxy has fenced this one, which serves again when it has rejoined the cluster");
        old.end();
        timesFenced.increment();
        holds.removeAllOwn();
        disconnect.accept(server -> true);
        scheduler.run("rejoin the cluster", () -> {
            try {
                listeners.left();
            } finally {
                next.start();
                joinInBackground(next);
            }
        });
    }

    private void joinInBackground(Incarnation self) {
        scheduler.repeatWhile("join the cluster", () -> self.outage() == null ? CHECK_INTERVAL : RETRY_INTERVAL, () -> {
            try {
                if (self.isEnrolled() && self.outage() == null) {
                    join(self, JOINING);
                    LOG.info("Joined the cluster");
                    return false;
                }
            } catch (SqlError e) {
                if (!self.hasEnded()) {
                    LOG.warn("Cannot join the cluster yet: {}", e.getMessage());
                    Pause.of(RETRY_INTERVAL);
                }
            }
            return !self.hasEnded();
        });
    }

    private void join(Incarnation self, Wait wait) {
        acknowledgements.await(self, wait, self::nextPoll, () -> self.isEnrolled() ? null : "the home does not answer");
        // Members that enrol later wait for this one, so with no others now there is nobody to wait for.
        long version = self.view().members().size() == 1 ? 0 : acknowledgements.raiseVersion(self);
        acknowledgements.awaitVersion(self, version, wait);
        acknowledgements.await(
                self, wait, self::nextPoll, () -> self.hasTakenUp(version) ? null : "this proxy has not caught up");
        listeners.joined(!self.first || standing.get().phase() == Phase.GUEST, self::hasEnded);
        if (!advance(self, Phase.JOINED)) {
            throw fencedError();
        }
    }

    private boolean isStillMember(Incarnation self) {
        // A proxy that joins fences a lone member before it serves, so work that has succeeded came before that.
        if (isAlone() && !self.hasEnded()) {
            return true;
        }
        try (Connection connection = home.connect()) {
            return !self.hasEnded()
                    && new MemberTable(connection, home.cluster())
                            .read()
                            .member(self.id)
                            .filter(member -> !member.expelled())
                            .isPresent();
        } catch (SQLException e) {
            return false;
        }
    }

    private Incarnation awaitJoined(Wait wait) {
        Incarnation self = self();
        acknowledgements.await(self, wait, self::nextPoll, () -> {
            if (standing.get().phase() == Phase.JOINED) {
                return null;
            }
            acknowledgements.requireHome(self, FailureDetector.LEASE);
            return "this proxy has not joined";
        });
        return self;
    }

    private static SqlError fencedError() {
        return ErrorCode.PROXY_FENCED.error();
    }
}
