package io.shardgate.proxy.mysql.protocol;

import java.util.function.IntPredicate;

/** The bits that mark NULL values in binary rows and parameter lists. */
public final class NullBitmap {
    private NullBitmap() {}

    public static byte[] read(PayloadReader reader, int bits) {
        return reader.bytes((bits + 7) / 8);
    }

    public static boolean isSet(byte[] bitmap, int bit) {
        return (bitmap[bit / 8] & 1 << bit % 8) != 0;
    }

    static byte[] of(int count, int offset, IntPredicate isNull) {
        byte[] bitmap = new byte[(count + offset + 7) / 8];
        for (int i = 0; i < count; i++) {
            if (isNull.test(i)) {
                bitmap[(i + offset) / 8] |= (byte) (1 << (i + offset) % 8);
            }
        }
        return bitmap;
    }
}
