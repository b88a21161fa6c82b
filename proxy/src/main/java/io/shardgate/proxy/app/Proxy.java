package io.shardgate.proxy.app;

import static java.util.Objects.requireNonNull;

import io.netty.channel.EventLoopGroup;
import io.shardgate.proxy.app.admin.Admin;
import io.shardgate.proxy.app.reload.Deployment;
import io.shardgate.proxy.cluster.membership.Membership;
import io.shardgate.proxy.config.Address;
import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.execution.Services;
import io.shardgate.proxy.execution.lookup.LookupScan;
import io.shardgate.proxy.handler.Sessions;
import io.shardgate.proxy.mysql.net.Transport;
import io.shardgate.proxy.mysql.server.ClientInfo;
import io.shardgate.proxy.mysql.server.Frontend;
import io.shardgate.proxy.mysql.server.FrontendSettings;
import io.shardgate.proxy.session.state.SessionState;
import io.shardgate.proxy.support.metrics.Monitor;
import io.shardgate.proxy.transaction.TransactionManager;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A running proxy: its control path, pools and listener. */
public final class Proxy implements AutoCloseable {
    private static final long SHUTDOWN_SECONDS = 5;

    private final Deque<Runnable> closers = new ArrayDeque<>();
    private final EventLoopGroup loops;
    private final Deployment deployment;
    private final Config atStart;
    private volatile boolean draining;
    private @Nullable Frontend frontend;

    private Proxy(Config config) {
        try {
            atStart = config;
            loops = Transport.newEventLoops(config.eventLoops());
            closers.push(this::stopEventLoops);
            deployment = new Deployment(config, loops);
            closers.push(deployment::close);
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    private void stopEventLoops() {
        loops.shutdownGracefully(0, SHUTDOWN_SECONDS, TimeUnit.SECONDS).awaitUninterruptibly();
    }

    private Frontend bind(FrontendSettings settings) throws IOException {
        String version = deployment.services().control().facts().version().replaceFirst("-.*", "") + "-Shardgate";
        return Frontend.bind(settings, loops, () -> version, new Sessions(deployment::services, deployment.gate()));
    }

    private void listen(Config config) {
        try {
            frontend = bind(config.frontend());
            closers.push(frontend::close);
            Address admin = config.admin();
            if (admin != null) {
                Monitor monitor = requireNonNull(deployment.services().monitor());
                closers.push(new Admin(admin, monitor, deployment::services, this::isDraining)::close);
            }
        } catch (IOException e) {
            close();
            throw new UncheckedIOException(e.getMessage(), e);
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    public static Proxy start(Config config) {
        Proxy proxy = new Proxy(config);
        proxy.listen(config);
        return proxy;
    }

    /** Sets the shards up through a listener of its own, and only then takes clients. */
    public static Proxy startAfter(SetUp setUp, FrontendSettings listener, Config config) throws IOException {
        Proxy proxy = new Proxy(config);
        try (Frontend frontend = proxy.bind(listener)) {
            setUp.run(Address.of(frontend.address()));
        } catch (IOException | RuntimeException e) {
            proxy.close();
            throw e;
        }
        proxy.listen(config);
        return proxy;
    }

    public interface SetUp {
        void run(Address listener) throws IOException;
    }

    /** For a command that works on the shards as a proxy does, and serves no clients. */
    public static Proxy withoutListener(Config config) {
        return new Proxy(config);
    }

    /** Prepares to fill or verify a lookup vindex, named {@code keyspace.vindex}, in transactions of its own. */
    public LookupScan lookupScan(String vindex) {
        Services services = deployment.services();
        SessionState state = new SessionState(
                ClientInfo.internal(loops.next()),
                services.control().facts(),
                services.config().exchange().joins());
        TransactionManager transactions = new TransactionManager(services.transactionServices(), state);
        return new LookupScan(services.control(), services.ids(), transactions, state, vindex);
    }

    /**
     * Puts a new configuration in force, or throws and changes nothing.
     *
     * @return the keys whose change takes a restart
     */
    public synchronized List<String> reload(Config config) {
        try {
            requireNonNull(frontend).reconfigure(config.frontend(), () -> deployment.replace(config));
        } catch (IOException e) {
            throw new UncheckedIOException(e.getMessage(), e);
        }
        return config.needingRestartAfter(atStart);
    }

    /** Takes no more clients, and waits up to {@code drain_timeout} for running statements and open transactions. */
    public void drain() {
        draining = true;
        requireNonNull(frontend).drain(deployment.services().config().drainTimeout());
    }

    public Membership membership() {
        return deployment.services().control().membership();
    }

    /** Those of the stored topology, which may differ from the file's. */
    public Set<String> keyspaces() {
        return deployment.services().config().topology().vschema().keyspaces().keySet();
    }

    public boolean isDraining() {
        return draining;
    }

    /** How many connections for clients' statements are out of their pools. None are, once the clients rest. */
    public int borrowedConnections() {
        return deployment.borrowedConnections();
    }

    /** The same for the proxy's own work, which borrows a few for a moment all the time. */
    public int borrowedControlConnections() {
        return deployment.borrowedControlConnections();
    }

    public InetSocketAddress address() {
        return requireNonNull(frontend).address();
    }

    @Override
    public synchronized void close() {
        while (!closers.isEmpty()) {
            closers.pop().run();
        }
    }
}
