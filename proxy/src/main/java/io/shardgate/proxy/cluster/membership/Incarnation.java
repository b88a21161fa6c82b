package io.shardgate.proxy.cluster.membership;

import io.shardgate.proxy.cluster.home.Home;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.cluster.jdbc.Pause;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.support.time.Clock;
import io.shardgate.proxy.support.time.Scheduler;
import java.security.SecureRandom;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * This proxy as one member, from its enrolment until it is fenced or leaves. It polls the members' rows, enforces their
 * holds, has the listeners take changes up, renews its own row, and expels the members that have fallen silent.
 */
final class Incarnation {
    private static final Logger LOG = LoggerFactory.getLogger(Incarnation.class);
    private static final SecureRandom RANDOM = new SecureRandom();
    private static final Duration SHORTEST_PAUSE = Duration.ofMillis(5);
    private static final Duration IDLE_PAUSE = Duration.ofMillis(333);
    private static final Duration RETRY_PAUSE = Duration.ofMillis(500);

    final long id = RANDOM.nextLong(1, Long.MAX_VALUE);
    final boolean first;

    private final Parts parts;
    private final Consumer<Incarnation> fenced;
    private final FailureDetector detector = new FailureDetector(Clock.SYSTEM);
    private final AtomicBoolean takingUp = new AtomicBoolean();
    private final AtomicInteger waiters = new AtomicInteger();
    private final CompletableFuture<Void> stopped = new CompletableFuture<>();
    private volatile CompletableFuture<Void> nextPoll = new CompletableFuture<>();
    private volatile View view = View.NONE;
    private volatile Change takenUp = Change.NONE;
    private volatile @Nullable Outage outage;
    private volatile boolean ended;
    private volatile boolean takeUpFailed;

    // Only the polling thread uses the rest.
    private @Nullable Connection connection;
    private @Nullable Server connectedTo;
    private boolean hadOutage;
    private long renewedAt;
    private long activeAt;

    /** What outlasts an incarnation. A permit of {@code wakeUps} ends the pause before the next poll. */
    record Parts(
            Home home,
            Servers servers,
            String name,
            Fencer fencer,
            HoldRegistry holds,
            Listeners listeners,
            Scheduler scheduler,
            Semaphore wakeUps,
            LongAdder expulsions) {}

    private record Change(long version, Set<Long> others) {
        static final Change NONE = new Change(-1, Set.of());
    }

    interface Urgency extends AutoCloseable {
        @Override
        void close();
    }

    record Outage(long sinceNanos, String reason) {}

    Incarnation(boolean first, Parts parts, Consumer<Incarnation> fenced) {
        this.first = first;
        this.parts = parts;
        this.fenced = fenced;
    }

    void start() {
        parts.scheduler().run("poll the home", () -> {
            try {
                while (!ended) {
                    pause(poll());
                }
            } catch (InterruptedException closed) {
                Thread.currentThread().interrupt();
            } finally {
                disconnect();
                stopped.complete(null);
            }
        });
    }

    /** The future completes when polling has stopped. */
    CompletableFuture<Void> end() {
        ended = true;
        parts.wakeUps().release();
        return stopped;
    }

    boolean hasEnded() {
        return ended;
    }

    Member asMember() {
        return Member.unreported(id, parts.name(), parts.servers().accounts());
    }

    /** The last view that listed this member. */
    View view() {
        return view;
    }

    /** Whether it has a row on the home, through which the others can find and fence it. */
    boolean isEnrolled() {
        return !view.members().isEmpty();
    }

    @Nullable
    Outage outage() {
        return outage;
    }

    boolean hasTakenUp(long version) {
        return takenUp.version() >= version;
    }

    /** Until the result is closed, silent members have only the short lease. */
    Urgency urgency() {
        waiters.incrementAndGet();
        parts.wakeUps().release();
        return waiters::decrementAndGet;
    }

    /** Completes when the next poll has ended. */
    CompletableFuture<Void> nextPoll() {
        return nextPoll;
    }

    private void pause(Duration pause) throws InterruptedException {
        if (parts.wakeUps().tryAcquire(pause.toNanos(), TimeUnit.NANOSECONDS)) {
            parts.wakeUps().drainPermits();
            activeAt = System.nanoTime();
        }
    }

    /** Returns the pause before the next poll, which is short soon after a change, as another often follows. */
    private Duration poll() {
        try {
            exchange(connect());
            if (outage != null) {
                LOG.info("The home answers again");
            }
            outage = null;
            return Duration.ofNanos(
                    Math.clamp((System.nanoTime() - activeAt) / 4, SHORTEST_PAUSE.toNanos(), IDLE_PAUSE.toNanos()));
        } catch (SQLException | RuntimeException e) {
            Outage known = outage;
            if (known == null && !ended) {
                LOG.warn("Cannot use the home {}: {}", parts.home().primary().address(), Jdbc.reason(e));
            }
            outage = new Outage(known == null ? System.nanoTime() : known.sinceNanos(), Jdbc.reason(e));
            hadOutage = true;
            detector.reset();
            disconnect();
            return known == null ? SHORTEST_PAUSE : RETRY_PAUSE;
        } finally {
            CompletableFuture<Void> finished = nextPoll;
            nextPoll = new CompletableFuture<>();
            finished.complete(null);
        }
    }

    private void exchange(Connection home) throws SQLException {
        MemberTable table = new MemberTable(home, parts.home().cluster());
        View read = table.read();
        Member self = read.member(id).orElse(null);
        if (self == null ? Fence.isClosed(home, id) : self.expelled()) {
            fenced.accept(this);
            return;
        }
        if (self == null || !self.connected()) {
            table.showPresence(id);
        }
        if (self == null) {
            enrol(table);
            return;
        }
        List<Member> others = read.except(id);
        expelSilent(table, read, others);
        if (!read.saysTheSameAs(view)) {
            activeAt = System.nanoTime();
        }
        parts.fencer().fenceOnly(others.stream().filter(Member::expelled).toList());
        Set<Long> endedHolds = parts.holds().follow(holdsOf(others));
        Change change =
                new Change(read.version(), others.stream().map(Member::id).collect(Collectors.toSet()));
        // A joiner learns of a lone member's holds from the report that acknowledges it. So the view comes first.
        view = read;
        takeUp(change, endedHolds);
        renew(table, self, others);
        for (Member member : others) {
            // An earlier version's topology may lack a server.
            if (change.equals(takenUp) && parts.fencer().isComplete(member)) {
                table.remove(member.id());
                LOG.info("Fenced proxy {}", member);
                activeAt = System.nanoTime();
            }
        }
    }

    /** If the home has lost this member's row, it may have lost the others' too, and they may still be serving. */
    private void enrol(MemberTable table) throws SQLException {
        for (Member other : view.except(id)) {
            table.enrol(other);
        }
        table.enrol(asMember());
        activeAt = System.nanoTime();
    }

    private void expelSilent(MemberTable table, View read, List<Member> others) throws SQLException {
        // A successor need not wait for a proxy that has died. After an outage or a move of the home, though, nobody is
        // connected at first.
        boolean starting = first && !isEnrolled() && !hadOutage && !parts.home().hasMoved();
        Map<Member, String> verdicts = detector.observe(read.version(), others, waiters.get() > 0, starting);
        for (Map.Entry<Member, String> verdict : verdicts.entrySet()) {
            table.expel(verdict.getKey().id());
            LOG.warn("Fencing proxy {}, as {}", verdict.getKey(), verdict.getValue());
            parts.expulsions().increment();
            activeAt = System.nanoTime();
        }
    }

    private Map<Long, Hold> holdsOf(List<Member> others) {
        Map<Long, Hold> holds = new HashMap<>();
        for (Member member : others) {
            if (!member.report().holds().isEmpty() && !parts.fencer().presumeFenced(member, shard -> false)) {
                holds.putAll(member.report().holds());
            }
        }
        return holds;
    }

    /** A hold is released only after the listeners have run, as its owner may have stored a change and failed to say so. */
    private void takeUp(Change change, Set<Long> endedHolds) {
        if ((change.equals(takenUp) && endedHolds.isEmpty()) || !takingUp.compareAndSet(false, true)) {
            return;
        }
        parts.scheduler().run("take up a version", () -> {
            try {
                parts.listeners().takeUp(change.others(), this::hasEnded);
                if (!ended) {
                    endedHolds.forEach(parts.holds()::removeForeign);
                }
                takenUp = change;
                takeUpFailed = false;
            } catch (RuntimeException e) {
                if (!takeUpFailed && !ended) {
                    LOG.warn("Cannot take up a change of the cluster yet: {}", Jdbc.reason(e));
                }
                takeUpFailed = true;
                Pause.of(RETRY_PAUSE);
            } finally {
                takingUp.set(false);
            }
            if (!takeUpFailed) {
                parts.wakeUps().release();
            }
        });
    }

    /** A lone member writes nothing, as nobody is timing its lease. */
    private void renew(MemberTable table, Member self, List<Member> others) throws SQLException {
        Member.Report report = parts.holds().report(Math.max(0, takenUp.version()));
        List<String> accounts = parts.servers().accounts();
        long now = System.nanoTime();
        boolean due = !report.equals(self.report()) || now - renewedAt >= FailureDetector.RENEWAL_INTERVAL.toNanos();
        if ((due && !others.isEmpty())
                || !accounts.equals(self.accounts())
                || !report.holds().keySet().containsAll(self.report().holds().keySet())) {
            table.renew(id, accounts, report);
            renewedAt = now;
        }
    }

    private Connection connect() throws SQLException {
        Server primary = parts.home().primary();
        if (connection == null || !primary.equals(connectedTo)) {
            disconnect();
            connection = logIn(primary);
            connectedTo = primary;
        }
        parts.home().pools().markReachable(primary);
        return connection;
    }

    /** While the home is down, its pool must fail at once, as inserts queue for a table's id counter. */
    private Connection logIn(Server primary) throws SQLException {
        try {
            return parts.servers().connect(primary);
        } catch (SQLException e) {
            if (e.getErrorCode() == 0) {
                parts.home().pools().markUnreachable(primary, Jdbc.reason(e));
            }
            throw e;
        }
    }

    private void disconnect() {
        try (Connection unused = connection) {
            connection = null;
        } catch (SQLException e) {
            LOG.debug("Cannot close the connection to the home: {}", Jdbc.reason(e));
        }
    }
}
