package io.shardgate.proxy.cluster.xa;

import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Identifies a transaction that spans connections. Its text is stored on the servers, and sorts by age.
 *
 * @param commitPoint the {@link ShardKeys key} of the shard whose COMMIT decides the outcome
 * @param commitPointConnection the thread id of the transaction's connection to that shard
 */
public record TransactionId(long startedMillis, long commitPoint, long commitPointConnection, long serial) {
    private static final Pattern TEXT = Pattern.compile("([0-9a-f]{12})-([0-9a-f]{16})-([0-9a-f]{8})-([0-9a-f]{16})");
    private static final HexFormat HEX = HexFormat.of();
    /** Starts at random, so that proxies needn't agree on anything. */
    private static final AtomicLong SERIALS = new AtomicLong(new SecureRandom().nextLong());

    public static TransactionId next(long startedMillis, long commitPoint, long commitPointConnection) {
        return new TransactionId(startedMillis, commitPoint, commitPointConnection, SERIALS.incrementAndGet());
    }

    static Optional<TransactionId> parse(String text) {
        Matcher parts = TEXT.matcher(text);
        return parts.matches()
                ? Optional.of(new TransactionId(
                        HexFormat.fromHexDigitsToLong(parts.group(1)),
                        HexFormat.fromHexDigitsToLong(parts.group(2)),
                        HexFormat.fromHexDigitsToLong(parts.group(3)),
                        HexFormat.fromHexDigitsToLong(parts.group(4))))
                : Optional.empty();
    }

    @Override
    public String toString() {
        return HEX.toHexDigits(startedMillis, 12)
                + '-'
                + HEX.toHexDigits(commitPoint)
                + '-'
                + HEX.toHexDigits(commitPointConnection, 8)
                + '-'
                + HEX.toHexDigits(serial);
    }
}
