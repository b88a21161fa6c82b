package io.shardgate.proxy.mysql.protocol;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

/**
 * The end of a statement or of its rows.
 *
 * @param status {@link ServerStatus} flags
 * @param info such as "Rows matched: 1 ..", one character for each byte sent
 */
public record OkPacket(long affectedRows, long lastInsertId, int status, int warnings, String info) {
    public static final int HEADER = 0x00;
    static final int END_HEADER = 0xFE;
    private static final int MAX_WARNINGS = 0xFFFF;

    public static OkPacket of(int status) {
        return new OkPacket(0, 0, status, 0, "");
    }

    public static OkPacket decode(byte[] payload) {
        PayloadReader reader = new PayloadReader(payload).skip(1);
        return new OkPacket(
                reader.lengthEncoded(),
                reader.lengthEncoded(),
                reader.int2(),
                reader.int2(),
                reader.hasMore() ? new String(reader.lengthEncodedBytes(), ISO_8859_1) : "");
    }

    static OkPacket decodeEof(byte[] payload) {
        PayloadReader reader = new PayloadReader(payload).skip(1);
        int warnings = reader.int2();
        return new OkPacket(0, 0, reader.int2(), warnings, "");
    }

    public byte[] encode() {
        return encode(HEADER);
    }

    /** Encodes the packet that ends a result set: an OK packet under CLIENT_DEPRECATE_EOF, or else an EOF packet. */
    public byte[] encodeAsEnd(boolean deprecateEof) {
        return deprecateEof
                ? encode(END_HEADER)
                : new PayloadWriter(5)
                        .int1(END_HEADER)
                        .int2(Math.min(warnings, MAX_WARNINGS))
                        .int2(status)
                        .toBytes();
    }

    private byte[] encode(int header) {
        PayloadWriter writer = new PayloadWriter(7)
                .int1(header)
                .lengthEncoded(affectedRows)
                .lengthEncoded(lastInsertId)
                .int2(status)
                .int2(Math.min(warnings, MAX_WARNINGS));
        return (info.isEmpty() ? writer : writer.lengthEncodedBytes(info.getBytes(ISO_8859_1))).toBytes();
    }

    public boolean hasMoreResults() {
        return (status & ServerStatus.MORE_RESULTS) != 0;
    }

    public OkPacket withAffectedRows(long affectedRows) {
        return new OkPacket(affectedRows, lastInsertId, status, warnings, info);
    }

    public OkPacket withLastInsertId(long lastInsertId) {
        return new OkPacket(affectedRows, lastInsertId, status, warnings, info);
    }

    public OkPacket withStatus(int status) {
        return new OkPacket(affectedRows, lastInsertId, status, warnings, info);
    }

    /** Corrects the last number of a text such as "Records: 2  Duplicates: 0  Warnings: 0". */
    public OkPacket withWarningsInInfo(int count) {
        return withInfo(info.replaceFirst("\\d+$", Integer.toString(count)));
    }

    public OkPacket withInfo(String info) {
        return new OkPacket(affectedRows, lastInsertId, status, warnings, info);
    }
}
