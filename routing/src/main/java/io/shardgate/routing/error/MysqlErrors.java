package io.shardgate.routing.error;

/** The numbers of the errors and warnings from MySQL that the proxy acts on. */
public final class MysqlErrors {
    public static final int NULL_IN_NOT_NULL_COLUMN = 1048;
    public static final int NO_SUCH_DATABASE = 1049;
    public static final int TABLE_EXISTS = 1050;
    public static final int UNKNOWN_THREAD = 1094;
    public static final int NO_SUCH_TABLE = 1146;
    public static final int NO_SESSION_VALUE = 1238;
    public static final int DEPRECATED = 1287;
    public static final int RESULT_TOO_LARGE = 1301;
    public static final int NO_SUCH_ROUTINE = 1305;
    public static final int XA_UNKNOWN_ID = 1397;
    public static final int NEEDS_ROW_LOGGING = 1665;
    public static final int INSIDE_TRANSACTION = 1679;
    public static final int LOCK_NOT_FREE = 3572;
    public static final int CHECK_VIOLATED = 3819;

    private MysqlErrors() {}
}
