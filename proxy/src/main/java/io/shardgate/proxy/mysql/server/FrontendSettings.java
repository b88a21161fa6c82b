package io.shardgate.proxy.mysql.server;

import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/**
 * The listener's address, users and limits.
 *
 * @param writeTimeout how long a client may leave a result unread
 * @param maxPreparedStatements the limit for each connection
 * @param maxCursorBytes the largest result that a cursor may hold
 */
public record FrontendSettings(
        InetSocketAddress address,
        Map<String, Credential> users,
        @Nullable Tls tls,
        int maxConnections,
        int maxPacketBytes,
        Duration loginTimeout,
        Duration writeTimeout,
        int maxPreparedStatements,
        long maxCursorBytes) {
    public FrontendSettings {
        users = Map.copyOf(users);
    }

    /** No TLS, and MySQL's own limits where it has them. */
    public static FrontendSettings withDefaults(InetSocketAddress address, Map<String, Credential> users) {
        return new FrontendSettings(
                address,
                users,
                null,
                10_000,
                64 << 20,
                Duration.ofSeconds(10),
                Duration.ofSeconds(60),
                16_382,
                1L << 30);
    }

    /** PEM files, and whether clients without TLS are refused. */
    public record Tls(Path certificate, Path key, boolean required) {
        SslContext newContext() throws SSLException {
            try {
                return SslContextBuilder.forServer(certificate.toFile(), key.toFile())
                        .build();
            } catch (IllegalArgumentException unreadable) {
                throw new SSLException(unreadable.getMessage(), unreadable);
            }
        }
    }
}
