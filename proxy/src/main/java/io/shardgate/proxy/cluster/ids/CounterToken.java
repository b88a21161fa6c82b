package io.shardgate.proxy.cluster.ids;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.math.BigInteger;
import java.util.concurrent.ThreadLocalRandom;
import java.util.zip.CRC32;

/**
 * The token column of an id counter: 8 marker bits, 32 random bits, and a 24-bit checksum over both and next_id. The
 * checksum detects a row that was edited by hand. Earlier releases wrote fully random tokens, which lack the marker.
 */
final class CounterToken {
    private static final long MARK = 0x53;
    private static final int CHECKSUM_BITS = 24;

    private CounterToken() {}

    static long sealing(BigInteger next) {
        long head = MARK << Integer.SIZE
                | Integer.toUnsignedLong(ThreadLocalRandom.current().nextInt());
        return head << CHECKSUM_BITS | checksum(head, next);
    }

    /** A token that tells every proxy not to trust the row. */
    static long broken(BigInteger next) {
        return sealing(next) ^ 1;
    }

    static boolean isBroken(long token, BigInteger next) {
        long head = token >>> CHECKSUM_BITS;
        return head >>> Integer.SIZE == MARK && token != (head << CHECKSUM_BITS | checksum(head, next));
    }

    private static long checksum(long head, BigInteger next) {
        CRC32 sum = new CRC32();
        sum.update((head + " " + next).getBytes(US_ASCII));
        return sum.getValue() >>> (Integer.SIZE - CHECKSUM_BITS);
    }
}
