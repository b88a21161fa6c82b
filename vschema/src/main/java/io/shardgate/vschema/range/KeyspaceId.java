package io.shardgate.vschema.range;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** A row's position in its keyspace: bytes that compare unsigned, ignoring trailing zero bytes. */
public final class KeyspaceId implements Comparable<KeyspaceId> {
    public static final KeyspaceId FIRST = new KeyspaceId(new byte[0]);

    private final byte[] bytes;
    private final int significantLength;

    private KeyspaceId(byte[] bytes) {
        this.bytes = bytes;
        int length = bytes.length;
        while (length > 0 && bytes[length - 1] == 0) {
            length--;
        }
        this.significantLength = length;
    }

    public static KeyspaceId of(byte[] bytes) {
        return new KeyspaceId(bytes.clone());
    }

    /** The eight bytes of a number, most significant first. */
    public static KeyspaceId of(long number) {
        return new KeyspaceId(ByteBuffer.allocate(Long.BYTES).putLong(number).array());
    }

    public static KeyspaceId parse(String hex) {
        if (hex.length() % 2 != 0 || !hex.chars().allMatch(HexFormat::isHexDigit)) {
            throw new IllegalArgumentException("'" + hex + "' is not an even number of hex digits");
        }
        return new KeyspaceId(HexFormat.of().parseHex(hex));
    }

    public byte[] bytes() {
        return bytes.clone();
    }

    @Override
    public int compareTo(KeyspaceId other) {
        return Arrays.compareUnsigned(bytes, 0, significantLength, other.bytes, 0, other.significantLength);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof KeyspaceId id && compareTo(id) == 0;
    }

    @Override
    public int hashCode() {
        return ByteBuffer.wrap(bytes, 0, significantLength).hashCode();
    }

    @Override
    public String toString() {
        return HexFormat.of().formatHex(bytes);
    }
}
