package io.shardgate.proxy.mysql.net;

import io.netty.channel.Channel;
import io.netty.channel.ChannelConfig;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.ServerChannel;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollChannelOption;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioChannelOption;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.netty.util.concurrent.FastThreadLocalThread;
import java.net.InetSocketAddress;
import java.time.Duration;
import jdk.net.ExtendedSocketOptions;

/** The event loops and socket types of this platform: epoll where it is available, else NIO. */
public final class Transport {
    private static final boolean EPOLL = Epoll.isAvailable();

    private static final int KEEP_ALIVE_SECONDS = 10;

    private Transport() {}

    public static EventLoopGroup newEventLoops(int threads) {
        return new MultiThreadIoEventLoopGroup(
                threads,
                new DefaultThreadFactory("shardgate-io", true),
                EPOLL ? EpollIoHandler.newFactory() : NioIoHandler.newFactory());
    }

    /** Comes before a call that may block, which would stall all connections of an event loop. */
    public static void requireOffEventLoop(String call) {
        if (Thread.currentThread() instanceof FastThreadLocalThread) {
            throw new IllegalStateException(call + " on an event loop");
        }
    }

    public static Class<? extends ServerChannel> serverChannelType() {
        return EPOLL ? EpollServerSocketChannel.class : NioServerSocketChannel.class;
    }

    /** Starts to connect and returns at once. A failure shows in the first read. */
    public static PacketChannel connect(
            EventLoop loop, InetSocketAddress address, int maxPacketBytes, Duration writeTimeout) {
        Channel socket = EPOLL ? new EpollSocketChannel() : new NioSocketChannel();
        // The reader's deadline bounds the connect, so Netty's default limit of 30 seconds is switched off.
        socket.config().setConnectTimeoutMillis(0);
        keepAlive(socket);
        PacketChannel channel = new PacketChannel(socket, maxPacketBytes, writeTimeout);
        loop.register(socket)
                .addListener(registered -> socket.connect(address).addListener(connected -> {
                    if (!connected.isSuccess()) {
                        channel.fail(connected.cause());
                    }
                }));
        return channel;
    }

    /** By default, TCP takes two hours to notice a rebooted server or a firewall that has dropped the connection. */
    private static void keepAlive(Channel socket) {
        ChannelConfig config = socket.config();
        config.setOption(
                EPOLL ? EpollChannelOption.TCP_KEEPIDLE : NioChannelOption.of(ExtendedSocketOptions.TCP_KEEPIDLE),
                KEEP_ALIVE_SECONDS);
        config.setOption(
                EPOLL ? EpollChannelOption.TCP_KEEPINTVL : NioChannelOption.of(ExtendedSocketOptions.TCP_KEEPINTERVAL),
                KEEP_ALIVE_SECONDS);
    }
}
