package io.shardgate.proxy.mysql.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;

/** Builds a payload from the protocol's little-endian fields. */
public final class PayloadWriter {
    private byte[] buffer;
    private int size;

    public PayloadWriter() {
        this(64);
    }

    public PayloadWriter(int expectedBytes) {
        buffer = new byte[expectedBytes];
    }

    public PayloadWriter int1(int value) {
        return integer(value, 1);
    }

    public PayloadWriter int2(int value) {
        return integer(value, 2);
    }

    public PayloadWriter int4(int value) {
        return integer(value, 4);
    }

    public PayloadWriter integer(long value, int width) {
        makeRoom(width);
        for (int i = 0; i < width; i++) {
            buffer[size++] = (byte) (value >>> (8 * i));
        }
        return this;
    }

    public PayloadWriter lengthEncoded(long value) {
        if (value < 0 || value > 0xFFFFFF) {
            return int1(0xFE).integer(value, 8);
        }
        if (value > 0xFFFF) {
            return int1(0xFD).integer(value, 3);
        }
        return value >= PayloadReader.NULL_MARKER ? int1(0xFC).integer(value, 2) : integer(value, 1);
    }

    public PayloadWriter bytes(byte[] value) {
        makeRoom(value.length);
        System.arraycopy(value, 0, buffer, size, value.length);
        size += value.length;
        return this;
    }

    public PayloadWriter lengthEncodedBytes(byte[] value) {
        return lengthEncoded(value.length).bytes(value);
    }

    public PayloadWriter terminated(String text) {
        return bytes(text.getBytes(UTF_8)).int1(0);
    }

    public PayloadWriter zeros(int count) {
        makeRoom(count);
        size += count;
        return this;
    }

    public byte[] toBytes() {
        return size == buffer.length ? buffer : Arrays.copyOf(buffer, size);
    }

    private void makeRoom(int length) {
        if (length > buffer.length - size) {
            buffer = Arrays.copyOf(buffer, Math.max(size + length, size * 2));
        }
    }
}
