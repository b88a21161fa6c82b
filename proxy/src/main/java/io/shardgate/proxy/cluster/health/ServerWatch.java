package io.shardgate.proxy.cluster.health;

import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.cluster.jdbc.ServerThreads;
import io.shardgate.proxy.config.Address;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.mysql.client.ServerShare;
import io.shardgate.proxy.support.time.Scheduler;
import java.net.ConnectException;
import java.net.SocketTimeoutException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells a server that hangs from one that is busy with a long query, which look alike on the query's own connection.
 * It asks on a connection that nothing else can occupy. The server is silent once a question and then a new login have
 * gone unanswered, so neither one lost connection nor a pause of the proxy itself is held against it.
 */
public final class ServerWatch {
    private static final Logger LOG = LoggerFactory.getLogger(ServerWatch.class);
    private static final Duration INTERVAL = Duration.ofMillis(500);

    private final Server server;
    private final ControlPools pools;
    private final Duration silenceTimeout;
    private final Listener listener;
    private final Scheduler scheduler;
    private @Nullable Connection connection;
    private Duration pause = Duration.ZERO;
    private @Nullable Long firstTimeoutNanos;
    private boolean silent;

    /** Is told after every probe, as the watches before and after a reload overlap. */
    public interface Listener {
        void answering(Address server);

        void silent(Address server, String reason);

        ServerShare shareOf(Server server);
    }

    public ServerWatch(
            Server server, ControlPools pools, Duration silenceTimeout, Listener listener, Scheduler scheduler) {
        this.server = server;
        this.pools = pools;
        this.silenceTimeout = silenceTimeout;
        this.listener = listener;
        this.scheduler = scheduler;
    }

    /** Runs until the scheduler closes. */
    public void start() {
        scheduler
                .repeatWhile("watch " + server.address(), () -> pause, this::probe)
                .thenRun(this::disconnect);
    }

    private boolean probe() {
        pause = INTERVAL;
        try {
            if (connection == null) {
                connection = pools.connectUnpooled(server, patience());
            }
            look(connection);
        } catch (SQLException e) {
            disconnect();
            failed(e);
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

    /** Also tells the pools how full the server is and which of their links are dead, and ends what those have left. */
    private void look(Connection connection) throws SQLException {
        ServerShare share = listener.shareOf(server);
        try {
            ServerThreads threads = new ServerThreads(connection);
            answered();
            share.observe(threads.census());
            threads.explain(share.links().silences());
            threads.end(share.links().orphans());
            threads.end(pools.orphans(server));
        } catch (SQLException e) {
            pools.renew(server);
            throw e;
        }
    }

    private Duration patience() {
        return silenceTimeout.dividedBy(2);
    }

    private void answered() {
        if (silent) {
            LOG.info("{} answers again", server.address());
        }
        silent = false;
        firstTimeoutNanos = null;
        pools.markReachable(server);
        listener.answering(server.address());
    }

    private void failed(SQLException failure) {
        Throwable cause = Jdbc.rootCause(failure);
        if (failure.getErrorCode() != 0) {
            // "Too many connections" is an answer too.
            answered();
        } else if (firstTimeoutNanos != null
                && scheduler.clock().nanos() - firstTimeoutNanos >= patience().toNanos()) {
            fellSilent();
        } else if (cause instanceof ConnectException) {
            pools.markUnreachable(server, Jdbc.reason(failure));
        } else if (cause instanceof SocketTimeoutException && firstTimeoutNanos == null) {
            firstTimeoutNanos = scheduler.clock().nanos();
        }
    }

    private void fellSilent() {
        String reason = "its server has not answered for over %d ms".formatted(silenceTimeout.toMillis());
        if (!silent) {
            LOG.warn(
                    "{} has not answered for {} ms; closing its connections",
                    server.address(),
                    silenceTimeout.toMillis());
        }
        silent = true;
        pools.markUnreachable(server, reason);
        listener.silent(server.address(), reason);
    }
}
