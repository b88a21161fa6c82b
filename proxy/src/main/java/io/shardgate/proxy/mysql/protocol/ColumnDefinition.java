package io.shardgate.proxy.mysql.protocol;

import static java.nio.charset.StandardCharsets.US_ASCII;

/** A column of a result, or a parameter. Names are bytes in the connection's character_set_results. */
public record ColumnDefinition(
        byte[] schema,
        byte[] table,
        byte[] originalTable,
        byte[] name,
        byte[] originalName,
        int collationId,
        long length,
        int type,
        int flags,
        int decimals) {
    public static final int NOT_NULL_FLAG = 1;
    public static final int UNSIGNED_FLAG = 1 << 5;
    public static final int BINARY_FLAG = 1 << 7;
    public static final int ENUM_FLAG = 1 << 8;
    public static final int SET_FLAG = 1 << 11;
    public static final int BINARY_COLLATION = 63;

    private static final byte[] CATALOG = "def".getBytes(US_ASCII);
    private static final byte[] NONE = {};
    private static final int FIXED_FIELD_BYTES = 12;

    /** A column that belongs to no table. */
    public static ColumnDefinition computed(byte[] name, int collationId, long length, int type, int flags) {
        return new ColumnDefinition(NONE, NONE, NONE, name, NONE, collationId, length, type, flags, 0);
    }

    public static ColumnDefinition decode(byte[] payload) {
        PayloadReader reader = new PayloadReader(payload);
        reader.skip(reader.lengthEncoded());
        return new ColumnDefinition(
                reader.lengthEncodedBytes(),
                reader.lengthEncodedBytes(),
                reader.lengthEncodedBytes(),
                reader.lengthEncodedBytes(),
                reader.lengthEncodedBytes(),
                reader.skip(1).int2(),
                reader.integer(4),
                reader.int1(),
                reader.int2(),
                reader.int1());
    }

    public byte[] encode() {
        return new PayloadWriter()
                .lengthEncodedBytes(CATALOG)
                .lengthEncodedBytes(schema)
                .lengthEncodedBytes(table)
                .lengthEncodedBytes(originalTable)
                .lengthEncodedBytes(name)
                .lengthEncodedBytes(originalName)
                .int1(FIXED_FIELD_BYTES)
                .int2(collationId)
                .integer(length, 4)
                .int1(type)
                .int2(flags)
                .int1(decimals)
                .zeros(2)
                .toBytes();
    }

    /** The reply to COM_FIELD_LIST adds the column's default value, which is always sent as NULL. */
    public byte[] encodeForFieldList() {
        return new PayloadWriter()
                .bytes(encode())
                .int1(PayloadReader.NULL_MARKER)
                .toBytes();
    }

    public boolean isUnsigned() {
        return (flags & UNSIGNED_FLAG) != 0;
    }

    public ColumnDefinition withSchema(byte[] schema) {
        return new ColumnDefinition(
                schema, table, originalTable, name, originalName, collationId, length, type, flags, decimals);
    }

    public ColumnDefinition withTable(byte[] table, byte[] originalTable) {
        return new ColumnDefinition(
                schema, table, originalTable, name, originalName, collationId, length, type, flags, decimals);
    }
}
