package io.shardgate.proxy.mysql.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.shardgate.proxy.mysql.protocol.AuthPlugin;
import java.util.HexFormat;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A user's password, kept only as hashes. */
public final class Credential {
    private static final Pattern NATIVE_HASH = Pattern.compile("\\*\\p{XDigit}{40}");

    private final Map<AuthPlugin, byte[]> verifiers;
    private final @Nullable Sha2Hash storedHash;

    private Credential(Map<AuthPlugin, byte[]> verifiers, @Nullable Sha2Hash storedHash) {
        this.verifiers = new ConcurrentHashMap<>(verifiers);
        this.storedHash = storedHash;
    }

    public static Credential ofPassword(String password) {
        byte[] bytes = password.getBytes(UTF_8);
        return new Credential(
                Map.of(
                        AuthPlugin.NATIVE, AuthPlugin.NATIVE.verifier(bytes),
                        AuthPlugin.CACHING_SHA2, AuthPlugin.CACHING_SHA2.verifier(bytes)),
                null);
    }

    /**
     * From mysql.user's authentication_string: {@code *} and 40 hex digits, or {@code $A$..}, which may also be given
     * as {@code 0x} and its hex digits.
     *
     * @throws IllegalArgumentException if it is none of these
     */
    public static Credential ofHash(String hash) {
        if (NATIVE_HASH.matcher(hash).matches()) {
            return new Credential(Map.of(AuthPlugin.NATIVE, HexFormat.of().parseHex(hash.substring(1))), null);
        }
        return new Credential(Map.of(), Sha2Hash.parse(hash));
    }

    /** The client's plugin if this credential supports it, or else the plugin to switch the client to. */
    AuthPlugin choosePlugin(@Nullable AuthPlugin offered) {
        if (storedHash != null) {
            return AuthPlugin.CACHING_SHA2;
        }
        AuthPlugin wanted = Objects.requireNonNullElse(offered, AuthPlugin.CACHING_SHA2);
        return verifiers.containsKey(wanted) ? wanted : AuthPlugin.NATIVE;
    }

    boolean acceptsProof(AuthPlugin plugin, byte[] proof, byte[] nonce) {
        byte[] verifier = verifiers.get(plugin);
        return verifier != null && plugin.verify(proof, verifier, nonce);
    }

    /** A stored caching_sha2_password hash allows fast authentication only after one login with the full password. */
    boolean needsFullAuthentication() {
        return storedHash != null;
    }

    boolean acceptsPassword(byte[] password) {
        boolean matches = storedHash != null && storedHash.matches(password);
        if (matches) {
            verifiers.put(AuthPlugin.CACHING_SHA2, AuthPlugin.CACHING_SHA2.verifier(password));
        }
        return matches;
    }
}
