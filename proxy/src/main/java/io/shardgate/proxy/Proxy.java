package io.shardgate.proxy;

import static java.util.Objects.requireNonNull;

import io.netty.channel.EventLoopGroup;
import io.shardgate.proxy.admin.Admin;
import io.shardgate.proxy.config.Address;
import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.control.ControlPlane;
import io.shardgate.proxy.control.TableSampler;
import io.shardgate.proxy.execution.Services;
import io.shardgate.proxy.frontend.ClientInfo;
import io.shardgate.proxy.frontend.ConnectionControl;
import io.shardgate.proxy.frontend.Frontend;
import io.shardgate.proxy.ids.Ids;
import io.shardgate.proxy.metrics.Monitor;
import io.shardgate.proxy.net.Transport;
import io.shardgate.proxy.session.Session;
import io.shardgate.proxy.session.Sessions;
import io.shardgate.proxy.shard.Shards;
import io.shardgate.proxy.state.Clients;
import io.shardgate.proxy.statistics.StatisticsStore;
import io.shardgate.proxy.transaction.Coordinator;
import io.shardgate.routing.lexer.MysqlCollation;
import io.shardgate.routing.planner.Planner;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A running proxy: its control path, pools and listener. */
public final class Proxy implements AutoCloseable {
    private static final long SHUTDOWN_SECONDS = 5;

    private final Deque<Runnable> closers = new ArrayDeque<>();
    private final EventLoopGroup loops;
    private final Services services;
    private @Nullable Frontend frontend;

    private Proxy(Config config) {
        try {
            ControlPlane control = ControlPlane.start(config);
            closers.push(control::close);
            loops = Transport.newEventLoops(config.eventLoops());
            closers.push(this::stopEventLoops);
            Shards shards = new Shards(config, loops, control);
            closers.push(shards::close);
            StatisticsStore statistics =
                    new StatisticsStore(control.schema(), new TableSampler(config.topology(), control.pools()));
            closers.push(statistics::close);
            services = new Services(
                    shards,
                    control,
                    new Planner(config.planCacheSize()),
                    Coordinator.start(config, control, shards),
                    new Ids(control),
                    config.exchange(),
                    statistics,
                    new Clients(),
                    config.admin() == null && config.slowQuery() == null ? null : new Monitor(config.slowQuery()));
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    private void stopEventLoops() {
        loops.shutdownGracefully(0, SHUTDOWN_SECONDS, TimeUnit.SECONDS).awaitUninterruptibly();
    }

    private void listen(Config config) {
        try {
            String version = services.control().facts().version().replaceFirst("-.*", "") + "-Shardgate";
            frontend = Frontend.bind(config.frontend(), loops, () -> version, new Sessions(services));
            closers.push(frontend::close);
            Address admin = config.admin();
            if (admin != null) {
                closers.push(new Admin(admin, requireNonNull(services.monitor()), () -> services)::close);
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

    /** For a command that works on the shards as a proxy does, and serves no clients. */
    public static Proxy withoutListener(Config config) {
        return new Proxy(config);
    }

    /** A session for the program's own work, which ends with the proxy. */
    public Session ownSession() {
        int collation = MysqlCollation.named("utf8mb4_0900_ai_ci").orElseThrow().id();
        return new Sessions(services)
                .open(new ClientInfo(0, "shardgate", "localhost", collation, 0, loops.next(), ConnectionControl.NONE));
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
