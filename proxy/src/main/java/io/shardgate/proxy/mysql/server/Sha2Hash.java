package io.shardgate.proxy.mysql.server;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;

import io.shardgate.proxy.mysql.protocol.AuthPlugin;
import io.shardgate.proxy.mysql.protocol.PayloadWriter;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A caching_sha2_password hash: SHA-crypt with a 20-byte salt, which is longer than crypt libraries allow. */
record Sha2Hash(int rounds, byte[] salt, byte[] digest) {
    private static final Pattern FORMAT =
            Pattern.compile("\\$A\\$(\\p{XDigit}{3})\\$(.{20})([./0-9A-Za-z]{43})", Pattern.DOTALL);
    private static final Pattern HEX = Pattern.compile("0x(\\p{XDigit}{2}){70}");
    private static final String ALPHABET = "./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    private static final int ROUNDS_UNIT = 1000;
    /** MySQL's limit. It matters because hashing time grows with the square of the password's length. */
    private static final int MAX_PASSWORD_BYTES = 256;

    private static final byte[] NOTHING = {};

    static Sha2Hash parse(String text) {
        String plain =
                HEX.matcher(text).matches() ? new String(HexFormat.of().parseHex(text.substring(2)), ISO_8859_1) : text;
        Matcher parts = FORMAT.matcher(plain);
        if (!parts.matches()) {
            throw new IllegalArgumentException(
                    "not a mysql_native_password hash (*..) or a caching_sha2_password hash ($A$.. or 0x..)");
        }
        return new Sha2Hash(
                Integer.parseInt(parts.group(1), 16) * ROUNDS_UNIT,
                parts.group(2).getBytes(ISO_8859_1),
                parts.group(3).getBytes(US_ASCII));
    }

    boolean matches(byte[] password) {
        return password.length <= MAX_PASSWORD_BYTES && MessageDigest.isEqual(encode(crypt(password)), digest);
    }

    /** The steps of "Unix crypt using SHA-256 and SHA-512". */
    private byte[] crypt(byte[] password) {
        byte[] alternate = sha256(password, salt, password);
        PayloadWriter seed = new PayloadWriter().bytes(password).bytes(salt).bytes(repeat(alternate, password.length));
        for (int bits = password.length; bits > 0; bits >>= 1) {
            seed.bytes((bits & 1) != 0 ? alternate : password);
        }
        byte[] result = sha256(seed.toBytes());
        byte[] passwordMix = repeat(sha256(repeat(password, password.length * password.length)), password.length);
        byte[] saltMix = repeat(sha256(repeat(salt, salt.length * (16 + (result[0] & 0xFF)))), salt.length);
        for (int round = 0; round < rounds; round++) {
            boolean odd = round % 2 != 0;
            result = sha256(
                    odd ? passwordMix : result,
                    round % 3 != 0 ? saltMix : NOTHING,
                    round % 7 != 0 ? passwordMix : NOTHING,
                    odd ? result : passwordMix);
        }
        return result;
    }

    private static byte[] encode(byte[] hash) {
        PayloadWriter text = new PayloadWriter();
        for (int group = 0; group < 10; group++) {
            int first = group * 21 % 30;
            int bits = (hash[first] & 0xFF) << 16
                    | (hash[(first + 10) % 30] & 0xFF) << 8
                    | (hash[(first + 20) % 30] & 0xFF);
            appendDigits(text, bits, 4);
        }
        appendDigits(text, (hash[31] & 0xFF) << 8 | (hash[30] & 0xFF), 3);
        return text.toBytes();
    }

    private static void appendDigits(PayloadWriter text, int bits, int count) {
        for (int i = 0; i < count; i++) {
            text.int1(ALPHABET.charAt((bits >> (6 * i)) & 0x3F));
        }
    }

    private static byte[] repeat(byte[] pattern, int length) {
        byte[] result = new byte[length];
        for (int i = 0; i < length; i++) {
            result[i] = pattern[i % pattern.length];
        }
        return result;
    }

    private static byte[] sha256(byte[]... parts) {
        return AuthPlugin.CACHING_SHA2.hash(parts);
    }
}
