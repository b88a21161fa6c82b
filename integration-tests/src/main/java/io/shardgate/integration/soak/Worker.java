package io.shardgate.integration.soak;

import com.mysql.cj.jdbc.JdbcConnection;
import io.shardgate.integration.rig.Endpoint;
import io.shardgate.integration.rig.Polling;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A client that does one random task at a time, and carries on after the errors that the faults explain. */
final class Worker {
    /** Deadlock or moved snapshot, unknown outcome, interrupted. */
    private static final Set<Integer> EXPECTED_NUMBERS = Set.of(1213, 1180, 1317);

    private static final Pattern SHARD_TROUBLE = Pattern.compile("[Ss]hards? \\[?" + Stage.KEYSPACE + "/");
    private static final int GENERAL_ERROR = 1105;

    private static final Duration NAP = Duration.ofMillis(1);

    private final int number;
    private final Endpoint proxy;
    private final List<Task> tasks;
    private final List<Task> byWeight;
    private final Tally tally;
    private final Random random;
    private final Set<Long> killed = ConcurrentHashMap.newKeySet();
    private @Nullable Session session;
    private volatile long connectionId;

    private volatile boolean busy;

    Worker(int number, Endpoint proxy, List<Task> tasks, Tally tally) {
        this.number = number;
        this.proxy = proxy;
        this.tasks = tasks;
        this.byWeight = tasks.stream()
                .flatMap(task -> Collections.nCopies(task.weight(), task).stream())
                .toList();
        this.tally = tally;
        this.random = new Random(number);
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
            tally.count("task: " + task.name());
            return true;
        } catch (SQLException e) {
            failed(task, e);
            return false;
        } finally {
            busy = false;
        }
    }

    private Session connect() throws SQLException {
        session = new Session(number, proxy.connect(Stage.KEYSPACE, "useCursorFetch=true"), random);
        connectionId = session.connection().unwrap(JdbcConnection.class).getId();
        return session;
    }

    private void failed(Task task, SQLException error) {
        int code = error.getErrorCode();
        // Number 0 is the driver's own error, for a connection that has closed or has been silent for a minute.
        boolean expected = code == 0
                ? killed.contains(connectionId)
                : EXPECTED_NUMBERS.contains(code)
                        || (code == GENERAL_ERROR
                                && SHARD_TROUBLE.matcher(error.getMessage()).find());
        if (!expected) {
            tally.violated("'%s' failed with %d: %s".formatted(task.name(), code, error.getMessage()));
        }
        tally.count(code == 0 ? "error: connection killed" : "error: " + code);
        if (session != null) {
            session.rollBackOrLeave();
        }
    }
}
