package io.shardgate.proxy.mysql.server;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.shardgate.proxy.mysql.net.PacketChannel;
import io.shardgate.proxy.mysql.net.Transport;
import io.shardgate.proxy.mysql.protocol.ErrPacket;
import io.shardgate.proxy.support.memory.HeapShare;
import io.shardgate.proxy.support.memory.Reservation;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Listens for MySQL clients. */
public final class Frontend implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Frontend.class);
    private static final Duration CLOSE_WAIT = Duration.ofSeconds(5);
    private static final Duration POLL = Duration.ofMillis(10);

    /** An estimate of the memory that an idle client's socket, buffers and session take. */
    private static final int CONNECTION_BYTES = 6 << 10;

    private volatile Login.Server server;
    private final AtomicInteger admitted = new AtomicInteger();
    private final Map<Integer, PacketChannel> clients = new ConcurrentHashMap<>();
    private final Map<Integer, ClientConnection> connections = new ConcurrentHashMap<>();
    private final AtomicInteger lastConnectionId = new AtomicInteger();
    private final Channel listener;
    private volatile boolean closed;

    private Frontend(Login.Server server, EventLoopGroup loops) throws IOException {
        this.server = server;

        ChannelFuture bound = new ServerBootstrap()
                .group(loops)
                .channel(Transport.serverChannelType())
                .option(ChannelOption.SO_REUSEADDR, true)
                .childHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel socket) {
                        accept(socket);
                    }
                })
                .bind(server.settings().address())
                .awaitUninterruptibly();
        if (!bound.isSuccess()) {
            throw new IOException(
                    "can't listen on " + server.settings().address() + ": "
                            + bound.cause().getMessage(),
                    bound.cause());
        }
        this.listener = bound.channel();
    }

    /**
     * Starts listening.
     *
     * @param loops from {@link Transport#newEventLoops}; the caller shuts them down
     * @param serverVersion called on a virtual thread for each greeting
     */
    public static Frontend bind(
            FrontendSettings settings,
            EventLoopGroup loops,
            Supplier<String> serverVersion,
            ClientSession.Factory sessions)
            throws IOException {
        return new Frontend(serverFor(settings, serverVersion, sessions), loops);
    }

    private static Login.Server serverFor(
            FrontendSettings settings, Supplier<String> version, ClientSession.Factory sessions) throws IOException {
        FrontendSettings.Tls tls = settings.tls();
        return new Login.Server(
                settings,
                new Authenticator(settings.users()),
                tls == null ? null : tls.newContext(),
                version,
                sessions);
    }

    /** Validates the settings, runs {@code first}, and then applies them to later logins. The address can't change. */
    public void reconfigure(FrontendSettings settings, Runnable first) throws IOException {
        Login.Server next = serverFor(settings, server.version(), server.sessions());
        first.run();
        server = next;
    }

    /** Stops listening, and disconnects each client once it has no command or transaction in progress. */
    public void drain(Duration limit) {
        stopListening();
        connections.values().forEach(ClientConnection::drain);
        if (!awaitClients(limit)) {
            LOG.warn("{} clients have not finished in time, so their work is rolled back", clients.size());
        }
    }

    public InetSocketAddress address() {
        return (InetSocketAddress) listener.localAddress();
    }

    /** Stops listening, disconnects every client, and gives their sessions a few seconds to close. */
    @Override
    public void close() {
        stopListening();
        clients.values().forEach(PacketChannel::close);
        if (!awaitClients(CLOSE_WAIT)) {
            LOG.warn("{} sessions were still busy at shutdown", clients.size());
        }
    }

    private void stopListening() {
        closed = true;
        listener.close().awaitUninterruptibly();
    }

    private boolean awaitClients(Duration limit) {
        long start = System.nanoTime();
        while (admitted.get() > 0 && System.nanoTime() - start < limit.toNanos()) {
            LockSupport.parkNanos(POLL.toNanos());
        }
        return admitted.get() == 0;
    }

    private void accept(Channel socket) {
        FrontendSettings settings = server.settings();
        String host = ((InetSocketAddress) socket.remoteAddress()).getAddress().getHostAddress();
        PacketChannel channel = new PacketChannel(socket, Login.MAX_PACKET_BYTES, settings.writeTimeout());
        Reservation memory = new Reservation(HeapShare.SESSIONS, "another connection");
        try {
            if (admitted.incrementAndGet() > settings.maxConnections() || closed) {
                throw ErrorCode.TOO_MANY_CONNECTIONS.error();
            }
            memory.add(CONNECTION_BYTES);
        } catch (SqlError refusal) {
            admitted.decrementAndGet();
            channel.writeAndFlush(ErrPacket.beforeGreeting(refusal));
            channel.close();
            return;
        }
        int id = register(channel);
        Runnable onEnd = () -> {
            clients.remove(id);
            connections.remove(id);
            memory.close();
            admitted.decrementAndGet();
        };
        ClientConnection connection =
                new ClientConnection(channel, new Login(() -> server, channel, id, host), settings, onEnd);
        connections.put(id, connection);
        connection.start();
        if (closed) {
            connection.drain();
        }
    }

    private int register(PacketChannel channel) {
        int id;
        do {
            id = lastConnectionId.updateAndGet(last -> last % Integer.MAX_VALUE + 1);
        } while (clients.putIfAbsent(id, channel) != null);
        return id;
    }
}
