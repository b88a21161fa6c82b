package io.shardgate.proxy.mysql.protocol;

/** The status flags of an {@link OkPacket}. */
public final class ServerStatus {
    public static final int IN_TRANSACTION = 1;
    public static final int AUTOCOMMIT = 1 << 1;
    public static final int MORE_RESULTS = 1 << 3;
    public static final int CURSOR_EXISTS = 1 << 6;
    public static final int LAST_ROW_SENT = 1 << 7;
    public static final int NO_BACKSLASH_ESCAPES = 1 << 9;
    public static final int OUTPUT_PARAMETERS = 1 << 12;
    public static final int IN_READ_ONLY_TRANSACTION = 1 << 13;

    private ServerStatus() {}
}
