package io.shardgate.proxy.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.shardgate.routing.plan.SessionItem;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Optional;

/** Spells a session's values as SQL of the type that MySQL gives them. */
public final class SessionLiterals {
    private SessionLiterals() {}

    /** @param bare whether a number may go without the cast that fixes its type */
    public static String of(SessionItem item, boolean bare, SessionState session) {
        Optional<String> value = session.valueOf(item);
        return switch (item) {
            case MAPJOIN_SMALLTABLE_SIZE, MAPJOIN_TOTAL_SIZE -> number(value.orElseThrow(), "UNSIGNED", bare);
            case AUTO_CONVERT_JOIN, IGNORE_MAPJOIN_HINT -> number(value.orElseThrow(), "SIGNED", bare);
            case DATABASE, USER, CURRENT_USER, TRANSACTION_MODE, SKEW_OPTION ->
                value.map(text -> "_utf8mb3 " + hex(text.getBytes(UTF_8))).orElse("CAST(NULL AS CHAR)");
            case ROW_COUNT, FOUND_ROWS, AUTOCOMMIT, TRANSACTION_READ_ONLY ->
                number(value.orElseThrow(), "SIGNED", bare);
            case CONNECTION_ID, LAST_INSERT_ID, WARNING_COUNT, ERROR_COUNT, WAIT_TIMEOUT, NET_WRITE_TIMEOUT ->
                value.map(digits -> number(digits, "UNSIGNED", bare))
                        .orElse("@@global." + item.name().toLowerCase(Locale.ROOT));
        };
    }

    /** Reads the same in every character set and sql_mode. */
    public static String hex(byte[] bytes) {
        return "x'" + HexFormat.of().formatHex(bytes) + "'";
    }

    private static String number(String digits, String type, boolean bare) {
        return bare ? digits : "CAST(" + digits + " AS " + type + ")";
    }
}
