package io.shardgate.proxy.mysql.protocol;

import io.shardgate.routing.error.ErrorCode;
import java.util.Arrays;

/** Reads the protocol's little-endian fields. Reading past the end throws ER_MALFORMED_PACKET. */
public final class PayloadReader {
    static final int NULL_MARKER = 0xFB;

    private final byte[] payload;
    private int position;

    public PayloadReader(byte[] payload) {
        this.payload = payload;
    }

    public boolean hasMore() {
        return position < payload.length;
    }

    int position() {
        return position;
    }

    public PayloadReader skip(long length) {
        if (length < 0 || length > payload.length - position) {
            throw ErrorCode.MALFORMED_PACKET.error();
        }
        position += (int) length;
        return this;
    }

    /** Consumes the next byte if it is the given one. */
    public boolean skipIf(int expected) {
        boolean found = hasMore() && (payload[position] & 0xFF) == expected;
        if (found) {
            position++;
        }
        return found;
    }

    public int int1() {
        return (int) integer(1);
    }

    public int int2() {
        return (int) integer(2);
    }

    public int int4() {
        return (int) integer(4);
    }

    /** An unsigned integer of the given width in bytes. */
    public long integer(int width) {
        skip(width);
        long value = 0;
        for (int i = 1; i <= width; i++) {
            value = value << 8 | (payload[position - i] & 0xFF);
        }
        return value;
    }

    public long lengthEncoded() {
        int first = int1();
        return switch (first) {
            case 0xFC -> integer(2);
            case 0xFD -> integer(3);
            case 0xFE -> integer(8);
            case NULL_MARKER, 0xFF -> throw ErrorCode.MALFORMED_PACKET.error();
            default -> first;
        };
    }

    public byte[] bytes(long length) {
        int from = position;
        skip(length);
        return Arrays.copyOfRange(payload, from, position);
    }

    public byte[] lengthEncodedBytes() {
        return bytes(lengthEncoded());
    }

    /** The bytes up to a NUL, or to the end: peers leave out the terminator of a last field. */
    public byte[] terminated() {
        int end = position;
        while (end < payload.length && payload[end] != 0) {
            end++;
        }
        byte[] value = bytes(end - position);
        skipIf(0);
        return value;
    }

    public byte[] rest() {
        return bytes(payload.length - position);
    }
}
