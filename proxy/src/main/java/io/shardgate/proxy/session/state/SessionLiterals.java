package io.shardgate.proxy.session.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.shardgate.routing.plan.SessionItem;
import io.shardgate.routing.sql.splice.Literals;
import java.util.EnumSet;
import java.util.Set;

/** Renders session values, such as LAST_INSERT_ID() or DATABASE(), as SQL of the type that MySQL gives them. */
public final class SessionLiterals {
    private static final Set<SessionItem> FLAGS = EnumSet.of(
            SessionItem.AUTOCOMMIT,
            SessionItem.TRANSACTION_READ_ONLY,
            SessionItem.SQL_LOG_BIN,
            SessionItem.AUTO_CONVERT_JOIN,
            SessionItem.IGNORE_MAPJOIN_HINT);

    private SessionLiterals() {}

    /**
     * In {@code IF(TRUE, value, USER())}, the unused branch gives the value the real function's type and warnings.
     *
     * @param bare whether a plain literal will do
     */
    public static String of(SessionItem item, boolean bare, SessionState session) {
        String value = session.valueOf(item).orElse(null);
        if (value == null) {
            return "IF(TRUE, NULL, DATABASE())";
        }
        return switch (item) {
            case DATABASE -> text(value, "DATABASE()", bare);
            case USER, CURRENT_USER -> text(value, "USER()", bare);
            case TRANSACTION_MODE, SKEW_OPTION, GTID_MODE -> text(value, "@@global.sql_mode", bare);
            // A comparison has the type of a boolean variable: one digit, and nullable.
            case AUTOCOMMIT, TRANSACTION_READ_ONLY, SQL_LOG_BIN, AUTO_CONVERT_JOIN, IGNORE_MAPJOIN_HINT ->
                bare ? value : "((@@global.wait_timeout > 0) = " + value + ")";
            case ROW_COUNT -> bare ? value : "CAST(" + value + " AS SIGNED)";
            case FOUND_ROWS -> "IF(TRUE, " + value + ", FOUND_ROWS())";
            case CONNECTION_ID, LAST_INSERT_ID -> bare ? value : "CAST(" + value + " AS UNSIGNED)";
            case WARNING_COUNT,
                    ERROR_COUNT,
                    WAIT_TIMEOUT,
                    NET_WRITE_TIMEOUT,
                    MAPJOIN_SMALLTABLE_SIZE,
                    MAPJOIN_TOTAL_SIZE ->
                bare ? value : "IF(TRUE, CAST(" + value + " AS UNSIGNED), @@global.wait_timeout)";
        };
    }

    /** Whether SHOW VARIABLES spells the item as ON or OFF. */
    public static boolean isFlag(SessionItem item) {
        return FLAGS.contains(item);
    }

    private static String text(String value, String typedLike, boolean bare) {
        byte[] bytes = value.getBytes(UTF_8);
        return bare ? Literals.string(bytes, "utf8mb4") : "IF(TRUE, " + Literals.hex(bytes) + ", " + typedLike + ")";
    }
}
