package io.shardgate.integration.soak;

import static java.util.Objects.requireNonNull;

import com.mysql.cj.jdbc.JdbcConnection;
import io.shardgate.integration.rig.Polling;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** A client that does one random task at a time, and carries on after the errors that the faults explain. */
final class Worker {
    private static final int GIST_LENGTH = 90;
    private static final Duration RECONNECT_DELAY = Duration.ofMillis(100);
    private static final Duration NAP = Duration.ofMillis(1);

    private final int number;
    private final Proxy proxy;
    private final ExpectedErrors expected;
    private final List<Task> tasks;
    private final List<Task> byWeight;
    private final Tally tally;
    private final Random random;
    private final Set<Long> killed = ConcurrentHashMap.newKeySet();
    private @Nullable Session session;
    private volatile long connectionId;

    private volatile boolean busy;

    interface ExpectedErrors {
        /** Number 0 is the driver's own error, for a connection that has closed or has been silent for a minute. */
        boolean include(SQLException error, boolean killedByClient);
    }

    Worker(int number, Proxy proxy, List<Task> tasks, Tally tally, long seed, ExpectedErrors expected) {
        this.expected = expected;
        this.number = number;
        this.proxy = proxy;
        this.tasks = tasks;
        this.byWeight = tasks.stream()
                .flatMap(task -> Collections.nCopies(task.weight(), task).stream())
                .toList();
        this.tally = tally;
        this.random = new Random(seed);
    }

    Proxy proxy() {
        return proxy;
    }

    void step() {
        attempt(byWeight.get(random.nextInt(byWeight.size())));
    }

    /** After the last fault. Otherwise a proxy that never recovered would break no invariant. */
    void requireEveryTaskToWork() {
        for (Task task : tasks) {
            if (!Polling.until(() -> attempt(task), Duration.ofSeconds(30))) {
                tally.violated("'" + task.name() + "' keeps failing after the last fault");
            }
        }
    }

    /** From any thread: its connection's id, as soon as it is at work or the time has passed. */
    long awaitBusy(Duration patience, boolean toKillConnection) {
        for (long naps = patience.dividedBy(NAP); naps > 0 && !busy; naps--) {
            LockSupport.parkNanos(NAP.toNanos());
        }
        long id = connectionId;
        if (toKillConnection) {
            killed.add(id);
        }
        return id;
    }

    private boolean attempt(Task task) {
        try {
            Session open = session == null || session.connection().isClosed() ? connect() : session;
            busy = true;
            task.work().run(open);
            tally.succeeded(task);
            return true;
        } catch (SQLException e) {
            failed(task, e);
            return false;
        } catch (Task.WrongAnswer e) {
            tally.violated("%s in '%s'".formatted(e.getMessage(), task.name()), e.details);
            requireNonNull(session).rollBackOrLeave();
            return false;
        } finally {
            busy = false;
        }
    }

    private Session connect() throws SQLException {
        session = null;
        Connection connection = proxy.endpoint().connect(Stage.KEYSPACE, "useCursorFetch=true");
        session = new Session(number, proxy.run(), connection, random);
        connectionId = session.connection().unwrap(JdbcConnection.class).getId();
        return session;
    }

    private void failed(Task task, SQLException error) {
        int code = error.getErrorCode();
        if (!expected.include(error, killed.contains(connectionId))) {
            tally.violated("'%s' failed with %d".formatted(task.name(), code), String.valueOf(error.getMessage()));
        }
        if (session == null) {
            tally.count("error: no connection");
            Outages.pause(RECONNECT_DELAY);
        } else {
            tally.failed(task, code);
            tally.count("error: " + (code == 0 ? "connection lost" : code + " " + gist(error)));
            session.rollBackOrLeave();
        }
    }

    /** The start of the message, without what differs between shards and transactions. */
    private static String gist(SQLException error) {
        String words = String.valueOf(error.getMessage()).replaceAll("(\\S*[\\d/]\\S* ?)+", "_ ");
        return words.substring(0, Math.min(words.length(), GIST_LENGTH));
    }
}
