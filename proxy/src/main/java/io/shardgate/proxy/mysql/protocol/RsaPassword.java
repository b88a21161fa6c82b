package io.shardgate.proxy.mysql.protocol;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.spec.X509EncodedKeySpec;
import java.util.Base64;
import javax.crypto.Cipher;

/** How caching_sha2_password sends a whole password when there is no TLS. */
public final class RsaPassword {
    private static final String CIPHER = "RSA/ECB/OAEPWithSHA-1AndMGF1Padding";

    private RsaPassword() {}

    public static byte[] toPem(PublicKey key) {
        String body = Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(key.getEncoded());
        return ("-----BEGIN PUBLIC KEY-----\n" + body + "\n-----END PUBLIC KEY-----\n").getBytes(US_ASCII);
    }

    public static byte[] encrypt(byte[] terminatedPassword, byte[] nonce, byte[] pem) throws GeneralSecurityException {
        byte[] encoded = Base64.getMimeDecoder().decode(new String(pem, US_ASCII).replaceAll("-----[A-Z ]+-----", ""));
        Cipher cipher = Cipher.getInstance(CIPHER);
        cipher.init(Cipher.ENCRYPT_MODE, KeyFactory.getInstance("RSA").generatePublic(new X509EncodedKeySpec(encoded)));
        return cipher.doFinal(AuthPlugin.xor(terminatedPassword, nonce));
    }

    public static byte[] decrypt(byte[] encrypted, byte[] nonce, PrivateKey key) throws GeneralSecurityException {
        Cipher cipher = Cipher.getInstance(CIPHER);
        cipher.init(Cipher.DECRYPT_MODE, key);
        return AuthPlugin.xor(cipher.doFinal(encrypted), nonce);
    }
}
