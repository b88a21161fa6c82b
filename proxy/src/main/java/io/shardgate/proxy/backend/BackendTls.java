package io.shardgate.proxy.backend;

import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.util.InsecureTrustManagerFactory;
import java.nio.file.Path;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/**
 * How connections to shards use TLS.
 *
 * @param certificateAuthority a PEM file to verify against; without one, the JVM's trust store is used
 */
public record BackendTls(Mode mode, @Nullable Path certificateAuthority) {
    public static final BackendTls DISABLED = new BackendTls(Mode.DISABLED, null);

    /** As the mysql client's --ssl-mode. */
    public enum Mode {
        DISABLED,
        PREFERRED,
        REQUIRED,
        VERIFY_CA,
        VERIFY_IDENTITY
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
