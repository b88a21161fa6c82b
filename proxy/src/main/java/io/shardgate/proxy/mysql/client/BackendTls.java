package io.shardgate.proxy.mysql.client;

import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.util.InsecureTrustManagerFactory;
import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.nio.file.Path;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/**
 * How connections to shards use TLS.
 *
 * @param certificateAuthority a PEM file to verify against; without one, the JVM's trust store is used
 * @param serverPublicKey a PEM file with the RSA key that protects the password on a link without TLS
 */
public record BackendTls(
        Mode mode,
        @Nullable Path certificateAuthority,
        @Nullable Path serverPublicKey) {
    public static final BackendTls DISABLED = new BackendTls(Mode.DISABLED, null);

    /** Fetching the RSA key without TLS would let a man in the middle substitute a key and read the password. */
    public static final String KEY_UNVERIFIED =
            "its login needs the server's RSA key, which can't be fetched safely over a link without TLS."
                    + " Use TLS, or name a copy of the server's public_key.pem in backend.server_public_key";

    /** As the mysql client's --ssl-mode. */
    public enum Mode {
        DISABLED,
        PREFERRED,
        REQUIRED,
        VERIFY_CA,
        VERIFY_IDENTITY
    }

    public BackendTls(Mode mode, @Nullable Path certificateAuthority) {
        this(mode, certificateAuthority, null);
    }

    /** The default for a server without TLS settings: DISABLED on loopback, otherwise PREFERRED. */
    public static BackendTls byDefault(String host) {
        return isLoopback(host) ? DISABLED : new BackendTls(Mode.PREFERRED, null);
    }

    /** Doesn't use DNS, because what a name resolves to can change between this check and the login. */
    public static boolean isLoopback(String host) {
        InetAddress literal = NetUtil.createInetAddressFromIpAddressString(host);
        return literal != null ? literal.isLoopbackAddress() : host.equals("localhost");
    }

    public BackendTls withServerPublicKey(@Nullable Path file) {
        return new BackendTls(mode, certificateAuthority, file);
    }

    @Nullable
    SslContext newContext() {
        if (mode == Mode.DISABLED) {
            return null;
        }
        SslContextBuilder builder = SslContextBuilder.forClient()
                .endpointIdentificationAlgorithm(mode == Mode.VERIFY_IDENTITY ? "HTTPS" : null);
        if (mode == Mode.PREFERRED || mode == Mode.REQUIRED) {
            builder.trustManager(InsecureTrustManagerFactory.INSTANCE);
        } else if (certificateAuthority != null) {
            builder.trustManager(certificateAuthority.toFile());
        }
        try {
            return builder.build();
        } catch (SSLException e) {
            throw new IllegalArgumentException("can't set up TLS to the shards: " + e.getMessage(), e);
        }
    }
}
