package io.shardgate.proxy.cluster.xa;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.shardgate.routing.sql.splice.Literals;
import java.util.HexFormat;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The XA id of a transaction's part on one shard.
 *
 * @param shard that shard's {@link ShardKeys key}
 * @param connection the thread id of the connection that runs the branch
 */
public record BranchId(TransactionId transaction, long shard, long connection) {
    /** "SG" in ASCII. */
    static final int FORMAT = 0x5347;

    private static final Pattern QUALIFIER = Pattern.compile("([0-9a-f]{16})-([0-9a-f]{8})");
    private static final HexFormat HEX = HexFormat.of();

    static Optional<BranchId> parse(String global, String qualifier) {
        Matcher parts = QUALIFIER.matcher(qualifier);
        return TransactionId.parse(global)
                .filter(transaction -> parts.matches())
                .map(transaction -> new BranchId(
                        transaction,
                        HexFormat.fromHexDigitsToLong(parts.group(1)),
                        HexFormat.fromHexDigitsToLong(parts.group(2))));
    }

    /** The xid for XA statements. In hex, because MySQL would convert a quoted string to the connection's character set. */
    public String sql() {
        String qualifier = HEX.toHexDigits(shard) + '-' + HEX.toHexDigits(connection, 8);
        return Literals.hex(transaction.toString().getBytes(US_ASCII)) + ","
                + Literals.hex(qualifier.getBytes(US_ASCII)) + "," + FORMAT;
    }
}
