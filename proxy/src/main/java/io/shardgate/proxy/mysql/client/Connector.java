package io.shardgate.proxy.mysql.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.EventLoop;
import io.netty.handler.ssl.SslContext;
import io.shardgate.proxy.mysql.net.PacketChannel;
import io.shardgate.proxy.mysql.net.Transport;
import io.shardgate.proxy.mysql.protocol.AuthPlugin;
import io.shardgate.proxy.mysql.protocol.Capability;
import io.shardgate.proxy.mysql.protocol.ErrPacket;
import io.shardgate.proxy.mysql.protocol.Greeting;
import io.shardgate.proxy.mysql.protocol.LoginRequest;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.mysql.protocol.PayloadReader;
import io.shardgate.proxy.mysql.protocol.RsaPassword;
import io.shardgate.proxy.mysql.protocol.ServerError;
import io.shardgate.routing.error.ErrorCode;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Opens connections to one shard and logs in, blocking the caller. */
final class Connector {
    private static final Duration WRITE_TIMEOUT = Duration.ofSeconds(60);
    private static final int MAX_LOGIN_PACKET_BYTES = 64 * 1024;

    private final BackendSettings settings;
    private final PoolSettings limits;
    private final @Nullable SslContext tls;

    Connector(BackendSettings settings, PoolSettings limits) {
        this.settings = settings;
        this.limits = limits;
        this.tls = settings.tls().newContext();
    }

    /** Throws {@link ServerError} if the server refuses, and {@link ShardUnavailable} for any other failure. */
    BackendConnection connect(EventLoop loop, boolean foundRows, Map<String, String> attributes) {
        InetSocketAddress address = new InetSocketAddress(settings.host(), settings.port());
        if (address.isUnresolved()) {
            throw new ShardUnavailable(settings.shard(), "unknown host " + settings.host());
        }
        PacketChannel channel = Transport.connect(loop, address, MAX_LOGIN_PACKET_BYTES, WRITE_TIMEOUT);
        try {
            channel.setDeadline(limits.connectTimeout());
            Greeting greeting = Greeting.decode(read(channel));
            logIn(channel, greeting, foundRows, attributes);
            channel.setMaxPacketBytes(LoginRequest.MAX_PACKET_BYTES);
            BackendConnection connection =
                    new BackendConnection(settings.shard(), channel, greeting, foundRows, limits.statementCacheSize());
            connection.setUp(settings.database(), limits.silenceTimeout());
            channel.setDeadline(null);
            return connection;
        } catch (ServerError | ShardUnavailable e) {
            channel.close();
            throw e;
        } catch (RuntimeException | GeneralSecurityException e) {
            channel.close();
            throw new ShardUnavailable(settings.shard(), e.getMessage());
        }
    }

    private void logIn(PacketChannel channel, Greeting greeting, boolean foundRows, Map<String, String> attributes)
            throws GeneralSecurityException {
        if ((greeting.capabilities() & Capability.DEPRECATE_EOF) == 0) {
            throw new IllegalStateException("server version " + greeting.serverVersion() + " is not supported");
        }
        int capabilities = (Capability.COMMON & ~Capability.MULTI_STATEMENTS)
                | Capability.CONNECT_ATTRIBUTES
                | (foundRows ? Capability.FOUND_ROWS : 0);
        boolean encrypted = false;
        if (tls != null && (greeting.capabilities() & Capability.SSL) != 0) {
            encrypted = true;
            capabilities |= Capability.SSL;
            channel.writeAndFlush(LoginRequest.encodeTlsRequest(capabilities, Greeting.DEFAULT_COLLATION));
            channel.continueWith(tls.newHandler(ByteBufAllocator.DEFAULT, settings.host(), settings.port()));
            if (channel.hasUnreadPackets()) {
                throw new GeneralSecurityException("the server sent data in the clear after TLS was requested");
            }
        } else if (tls != null && settings.tls().mode() != BackendTls.Mode.PREFERRED) {
            throw new GeneralSecurityException("TLS is required, but the server doesn't offer it");
        }

        byte[] password = settings.password().getBytes(UTF_8);
        byte[] nonce = greeting.nonce();
        AuthPlugin plugin = Objects.requireNonNullElse(AuthPlugin.named(greeting.plugin()), AuthPlugin.CACHING_SHA2);
        LoginRequest request = new LoginRequest(
                capabilities,
                Greeting.DEFAULT_COLLATION,
                settings.user().getBytes(UTF_8),
                plugin.prove(password, nonce),
                settings.database().getBytes(UTF_8),
                plugin.pluginName());
        PayloadReader answer = exchange(channel, request.encode(attributes));
        if (answer.skipIf(AuthPlugin.SWITCH_HEADER)) {
            String name = new String(answer.terminated(), UTF_8);
            plugin = AuthPlugin.named(name);
            if (plugin == null) {
                throw new GeneralSecurityException("authentication plugin " + name + " is not supported");
            }
            nonce = answer.bytes(AuthPlugin.NONCE_BYTES);
            answer = exchange(channel, plugin.prove(password, nonce));
        }
        if (answer.skipIf(AuthPlugin.MORE_DATA_HEADER)) {
            if (answer.int1() == AuthPlugin.FULL_AUTH_NEEDED) {
                sendPassword(channel, Arrays.copyOf(password, password.length + 1), nonce, encrypted);
            }
            answer = new PayloadReader(read(channel));
        }
        if (answer.int1() != OkPacket.HEADER) {
            throw ErrorCode.BAD_HANDSHAKE.error();
        }
    }

    private void sendPassword(PacketChannel channel, byte[] terminatedPassword, byte[] nonce, boolean encrypted)
            throws GeneralSecurityException {
        if (encrypted) {
            channel.writeAndFlush(terminatedPassword);
        } else {
            channel.writeAndFlush(RsaPassword.encrypt(terminatedPassword, nonce, publicKey(channel)));
        }
    }

    private byte[] publicKey(PacketChannel channel) throws GeneralSecurityException {
        Path file = settings.tls().serverPublicKey();
        if (file != null) {
            try {
                return Files.readAllBytes(file);
            } catch (IOException e) {
                throw new GeneralSecurityException("cannot read the server's public key from " + file, e);
            }
        }
        if (!BackendTls.isLoopback(settings.host())) {
            throw new GeneralSecurityException(BackendTls.KEY_UNVERIFIED);
        }
        return exchange(channel, new byte[] {AuthPlugin.REQUEST_PUBLIC_KEY})
                .skip(1)
                .rest();
    }

    private PayloadReader exchange(PacketChannel channel, byte[] payload) {
        channel.writeAndFlush(payload);
        return new PayloadReader(read(channel));
    }

    private byte[] read(PacketChannel channel) {
        byte[] payload = channel.read();
        if (ErrPacket.matches(payload)) {
            throw new ServerError(ErrPacket.decode(payload), settings.shard());
        }
        return payload;
    }
}
