package io.shardgate.proxy.frontend;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.handler.ssl.SslContext;
import io.shardgate.proxy.net.PacketChannel;
import io.shardgate.proxy.net.Transport;
import io.shardgate.proxy.protocol.ErrPacket;
import io.shardgate.routing.error.ErrorCode;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Listens for MySQL clients. */
public final class Frontend implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Frontend.class);
    private static final long CLOSE_SECONDS = 5;

    private final Login.Server server;
    private final Semaphore freeSlots;
    private final Map<Integer, PacketChannel> clients = new ConcurrentHashMap<>();
    private final AtomicInteger lastConnectionId = new AtomicInteger();
    private final long startedAtNanos = System.nanoTime();
    private final Channel listener;
    private volatile boolean closed;

    private Frontend(Login.Server server, EventLoopGroup loops) throws IOException {
        this.server = server;
        this.freeSlots = new Semaphore(server.settings().maxConnections());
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
     * @param loops from {@link Transport#newEventLoops}; they stay the caller's
     * @param serverVersion asked on a virtual thread, for each greeting
     */
    public static Frontend bind(
            FrontendSettings settings,
            EventLoopGroup loops,
            Supplier<String> serverVersion,
            ClientSession.Factory sessions)
            throws IOException {
        FrontendSettings.Tls tls = settings.tls();
        SslContext tlsContext = tls == null ? null : tls.newContext();
        return new Frontend(
                new Login.Server(settings, new Authenticator(settings.users()), tlsContext, serverVersion, sessions),
                loops);
    }

    public InetSocketAddress address() {
        return (InetSocketAddress) listener.localAddress();
    }

    public int connectionCount() {
        return clients.size();
    }

    /** Stops listening, hangs up on every client, and gives their sessions a few seconds to close. */
    @Override
    public void close() {
        closed = true;
        listener.close().awaitUninterruptibly();
        clients.values().forEach(PacketChannel::close);
        try {
            if (!freeSlots.tryAcquire(server.settings().maxConnections(), CLOSE_SECONDS, TimeUnit.SECONDS)) {
                LOG.warn("{} sessions were still busy at shutdown", clients.size());
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void accept(Channel socket) {
        FrontendSettings settings = server.settings();
        String host = ((InetSocketAddress) socket.remoteAddress()).getAddress().getHostAddress();
        PacketChannel channel = new PacketChannel(socket, Login.MAX_PACKET_BYTES, settings.writeTimeout());
        if (closed || !freeSlots.tryAcquire()) {
            channel.writeAndFlush(ErrPacket.beforeGreeting(ErrorCode.TOO_MANY_CONNECTIONS.error()));
            channel.close();
            return;
        }
        int id = register(channel);
        Runnable onEnd = () -> {
            clients.remove(id);
            freeSlots.release();
        };
        new ClientConnection(channel, new Login(server, channel, id, host), settings, this::statistics, onEnd).start();
    }

    private int register(PacketChannel channel) {
        int id;
        do {
            id = lastConnectionId.updateAndGet(last -> last % Integer.MAX_VALUE + 1);
        } while (clients.putIfAbsent(id, channel) != null);
        return id;
    }

    private String statistics() {
        return "Uptime: " + TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - startedAtNanos) + "  Threads: "
                + connectionCount();
    }
}
