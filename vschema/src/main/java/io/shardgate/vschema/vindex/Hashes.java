package io.shardgate.vschema.vindex;

import com.dynatrace.hash4j.hashing.Hasher64;
import com.dynatrace.hash4j.hashing.Hashing;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import javax.crypto.Cipher;
import javax.crypto.spec.SecretKeySpec;

/** The hash functions behind vindexes. They only distribute rows, and have no security role. */
public final class Hashes {
    private static final Hasher64 XXH64 = Hashing.xxh64();
    private static final ThreadLocal<Cipher> DES = ThreadLocal.withInitial(Hashes::newDes);

    private Hashes() {}

    /** DES under the all-zero key. That key is weak, so this function is its own inverse. */
    public static long des(long number) {
        return ByteBuffer.wrap(DES.get().update(bigEndian(number))).getLong();
    }

    public static byte[] md5(byte[] bytes) {
        try {
            return MessageDigest.getInstance("MD5").digest(bytes);
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("this JDK has no MD5", e);
        }
    }

    /** XXH64 with seed 0, least significant byte first. */
    static byte[] xxhash(byte[] bytes) {
        return bigEndian(Long.reverseBytes(XXH64.hashBytesToLong(bytes)));
    }

    private static byte[] bigEndian(long number) {
        return ByteBuffer.allocate(Long.BYTES).putLong(number).array();
    }

    @SuppressWarnings("InsecureCryptoUsage") // The format of the hash vindex, not a secret.
    private static Cipher newDes() {
        try {
            Cipher cipher = Cipher.getInstance("DES/ECB/NoPadding");
            cipher.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(new byte[Long.BYTES], "DES"));
            return cipher;
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("this JDK has no DES", e);
        }
    }
}
