package io.shardgate.proxy.mysql.protocol;

import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * MySQL's two challenge-response plugins. In both, the server stores H(H(password)), and the client sends H(password)
 * XORed with a hash of that stored value and a nonce.
 */
public enum AuthPlugin {
    NATIVE("mysql_native_password", "SHA-1"),
    CACHING_SHA2("caching_sha2_password", "SHA-256");

    public static final int NONCE_BYTES = 20;
    public static final int SWITCH_HEADER = 0xFE;
    public static final int MORE_DATA_HEADER = 0x01;
    public static final int REQUEST_PUBLIC_KEY = 2;
    public static final int FAST_AUTH_SUCCEEDED = 3;
    public static final int FULL_AUTH_NEEDED = 4;

    private final String pluginName;
    private final String algorithm;

    AuthPlugin(String pluginName, String algorithm) {
        this.pluginName = pluginName;
        this.algorithm = algorithm;
    }

    public static @Nullable AuthPlugin named(String name) {
        return Arrays.stream(values())
                .filter(plugin -> plugin.pluginName.equals(name))
                .findAny()
                .orElse(null);
    }

    public String pluginName() {
        return pluginName;
    }

    /** What a server keeps in order to check proofs. */
    public byte[] verifier(byte[] password) {
        return password.length == 0 ? password : hash(hash(password));
    }

    public byte[] prove(byte[] password, byte[] nonce) {
        return password.length == 0 ? password : xor(hash(password), mask(verifier(password), nonce));
    }

    public boolean verify(byte[] proof, byte[] verifier, byte[] nonce) {
        boolean matches = MessageDigest.isEqual(hash(xor(proof, mask(verifier, nonce))), verifier);
        return verifier.length == 0 ? isEmptyPassword(proof) : matches;
    }

    /** Some clients send a lone NUL for no password. */
    public static boolean isEmptyPassword(byte[] proof) {
        return proof.length == 0 || (proof.length == 1 && proof[0] == 0);
    }

    private byte[] mask(byte[] verifier, byte[] nonce) {
        return this == NATIVE ? hash(nonce, verifier) : hash(verifier, nonce);
    }

    public byte[] hash(byte[]... parts) {
        try {
            MessageDigest digest = MessageDigest.getInstance(algorithm);
            for (byte[] part : parts) {
                digest.update(part);
            }
            return digest.digest();
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    static byte[] xor(byte[] data, byte[] repeatingKey) {
        byte[] result = new byte[data.length];
        for (int i = 0; i < data.length; i++) {
            result[i] = (byte) (data[i] ^ repeatingKey[i % repeatingKey.length]);
        }
        return result;
    }
}
