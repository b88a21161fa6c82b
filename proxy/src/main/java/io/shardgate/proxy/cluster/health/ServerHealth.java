package io.shardgate.proxy.cluster.health;

import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.cluster.jdbc.ServerThreads;
import io.shardgate.proxy.config.Address;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.mysql.client.Census;
import io.shardgate.proxy.mysql.client.ServerShare;
import io.shardgate.proxy.support.time.Scheduler;
import java.net.ConnectException;
import java.net.SocketTimeoutException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Whether one server answers and takes writes. A ping runs on a connection of its own, because on a client's connection
 * a hung server and a long query look alike.
 *
 * <p>A server is down once it refuses connections or leaves a ping unanswered for 3 s. Its connections are closed only
 * when a ping and then a new login have both timed out, so one lost connection or a pause of the proxy closes none.
 */
public final class ServerHealth {
    private static final Logger LOG = LoggerFactory.getLogger(ServerHealth.class);
    private static final Duration INTERVAL = Duration.ofMillis(500);
    private static final Duration LONGEST_WAIT = Duration.ofSeconds(3);

    private final Server server;
    private final ControlPools pools;
    private final Duration silenceTimeout;
    private final Scheduler scheduler;
    private final AtomicReference<@Nullable String> expectedRun = new AtomicReference<>();
    private volatile boolean reachable;
    private volatile @Nullable Long unansweredSince;
    private volatile State lastState = State.UP;

    // Only the pinging thread uses the rest.
    private @Nullable Connection connection;
    private Duration pause = Duration.ZERO;
    private @Nullable Long firstTimeoutNanos;
    private boolean silent;

    public enum State {
        UP,
        READ_ONLY,
        DOWN
    }

    /** Is told after every ping, not only of changes, as the pings from before and after a reload overlap. */
    public interface Listener {
        void answering(Address server);

        void silent(Address server, String reason);

        ServerShare shareOf(Server server);
    }

    public ServerHealth(Server server, ControlPools pools, Duration silenceTimeout, Scheduler scheduler) {
        this.server = server;
        this.pools = pools;
        this.silenceTimeout = silenceTimeout;
        this.scheduler = scheduler;
    }

    /** Pings until the scheduler closes. */
    public void start(Listener listener) {
        scheduler
                .repeatWhile("watch " + server.address(), () -> pause, () -> ping(listener))
                .thenRun(this::disconnect);
    }

    /** Never blocks. False also while a primary has not been validated. */
    public boolean isAnswering() {
        Long asked = unansweredSince;
        return reachable
                && (asked == null || scheduler.clock().nanos() - asked < LONGEST_WAIT.toNanos())
                && pools.gate().passedRun(server) != null;
    }

    public State state() {
        return isAnswering() ? lastState : State.DOWN;
    }

    /** For an answer on another connection, which spares a starting proxy the wait for the first ping. */
    public void noteAnswer() {
        reachable = true;
    }

    public void noteAnswer(Census census) {
        lastState = census.readOnly() ? State.READ_ONLY : State.UP;
        noteAnswer();
    }

    /** The address now leads to this {@linkplain Census#run run}. A ping that is connected to another reconnects. */
    public void follow(String run) {
        expectedRun.set(run);
    }

    private boolean ping(Listener listener) {
        pause = INTERVAL;
        if (unansweredSince == null) {
            unansweredSince = scheduler.clock().nanos();
        }
        try {
            if (connection == null) {
                connection = pools.connectUnpooled(server, patience());
            }
            inspect(connection, listener);
            unansweredSince = null;
        } catch (SQLException e) {
            failed(e, listener);
            disconnect();
            pause = firstTimeoutNanos != null && !silent ? INTERVAL.dividedBy(10) : INTERVAL;
        }
        return true;
    }

    private void disconnect() {
        try (Connection unused = connection) {
            connection = null;
        } catch (SQLException e) {
            LOG.debug("Cannot close the connection to {}: {}", server.address(), Jdbc.reason(e));
        }
    }

    /** Also tells the pools how full the server is and which connections are dead, and kills their server threads. */
    private void inspect(Connection connection, Listener listener) throws SQLException {
        ServerShare share = listener.shareOf(server);
        try {
            ServerThreads threads = new ServerThreads(connection);
            noteAnswer(threads.census());
            answered(listener);
            share.observe(threads.census());
            threads.explain(share.links().silences());
            threads.end(share.links().orphans());
            threads.end(pools.orphans(server));
            String expected = expectedRun.getAndSet(null);
            if (expected != null && !expected.equals(threads.census().run())) {
                disconnect();
            }
        } catch (SQLException e) {
            pools.renew(server);
            throw e;
        }
    }

    private Duration patience() {
        return silenceTimeout.dividedBy(2);
    }

    private void answered(Listener listener) {
        if (silent) {
            LOG.info("{} answers again", server.address());
        }
        silent = false;
        firstTimeoutNanos = null;
        pools.markReachable(server);
        listener.answering(server.address());
    }

    private void failed(SQLException failure, Listener listener) {
        Throwable cause = Jdbc.rootCause(failure);
        if (failure.getErrorCode() != 0) {
            // An error is an answer too. A refused login counts as down, unless the server is merely full.
            if (connection == null && !Census.isOverLimit(failure.getErrorCode())) {
                lastState = State.DOWN;
            }
            unansweredSince = null;
            noteAnswer();
            answered(listener);
        } else if (firstTimeoutNanos != null
                && scheduler.clock().nanos() - firstTimeoutNanos >= patience().toNanos()) {
            fellSilent(listener);
        } else if (cause instanceof ConnectException) {
            reachable = false;
            pools.markUnreachable(server, Jdbc.reason(failure));
        } else if (cause instanceof SocketTimeoutException && firstTimeoutNanos == null) {
            firstTimeoutNanos = scheduler.clock().nanos();
        }
    }

    private void fellSilent(Listener listener) {
        String reason = "its server has not answered for over %d ms".formatted(silenceTimeout.toMillis());
        if (!silent) {
            LOG.warn(
                    "{} has not answered for {} ms; closing its connections",
                    server.address(),
                    silenceTimeout.toMillis());
        }
        silent = true;
        reachable = false;
        pools.markUnreachable(server, reason);
        listener.silent(server.address(), reason);
    }
}
