package io.shardgate.proxy.mysql.protocol;

/** The type codes of columns and parameters, and the layout of their values in the binary protocol. */
public final class FieldType {
    public static final int DECIMAL = 0;
    public static final int TINY = 1;
    public static final int SHORT = 2;
    public static final int LONG = 3;
    public static final int FLOAT = 4;
    public static final int DOUBLE = 5;
    public static final int NULL = 6;
    public static final int TIMESTAMP = 7;
    public static final int LONGLONG = 8;
    public static final int INT24 = 9;
    public static final int DATE = 10;
    public static final int TIME = 11;
    public static final int DATETIME = 12;
    public static final int YEAR = 13;
    public static final int VARCHAR = 15;
    public static final int BIT = 16;
    public static final int JSON = 245;
    public static final int NEWDECIMAL = 246;
    public static final int TINY_BLOB = 249;
    public static final int MEDIUM_BLOB = 250;
    public static final int LONG_BLOB = 251;
    public static final int BLOB = 252;
    public static final int VAR_STRING = 253;
    public static final int STRING = 254;
    public static final int GEOMETRY = 255;

    private static final int LENGTH_PREFIXED = -1;

    private FieldType() {}

    public static boolean isInteger(int type) {
        return type == TINY || type == SHORT || type == LONG || type == LONGLONG || type == INT24 || type == YEAR;
    }

    public static boolean isTemporal(int type) {
        return type == DATE || type == TIME || type == DATETIME || type == TIMESTAMP;
    }

    public static boolean isStringOrBlob(int type) {
        return type == VARCHAR || (type >= TINY_BLOB && type <= STRING);
    }

    /** The bytes of a value in a binary row, or a negative number for one with a length prefix. */
    public static int width(int type) {
        return switch (type) {
            case NULL -> 0;
            case TINY -> 1;
            case SHORT, YEAR -> 2;
            case LONG, INT24, FLOAT -> 4;
            case LONGLONG, DOUBLE -> 8;
            default -> LENGTH_PREFIXED;
        };
    }

    /** Reads a binary value, without its length prefix if it has one. */
    public static byte[] readValue(int type, PayloadReader reader) {
        int width = width(type);
        return width == LENGTH_PREFIXED ? reader.lengthEncodedBytes() : reader.bytes(width);
    }

    static void writeValue(int type, byte[] value, PayloadWriter writer) {
        if (width(type) == LENGTH_PREFIXED) {
            writer.lengthEncoded(value.length);
        }
        writer.bytes(value);
    }
}
