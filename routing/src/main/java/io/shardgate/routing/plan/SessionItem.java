package io.shardgate.routing.plan;

import java.util.Arrays;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The functions and variables whose values the proxy keeps for each client. */
public enum SessionItem {
    DATABASE("DATABASE() SCHEMA()"),
    USER("USER() SESSION_USER() SYSTEM_USER()"),
    CURRENT_USER("CURRENT_USER()"),
    CONNECTION_ID("CONNECTION_ID() pseudo_thread_id"),
    LAST_INSERT_ID("LAST_INSERT_ID() last_insert_id identity"),
    ROW_COUNT("ROW_COUNT()"),
    FOUND_ROWS("FOUND_ROWS()"),
    WARNING_COUNT("warning_count"),
    ERROR_COUNT("error_count"),
    AUTOCOMMIT("autocommit"),
    TRANSACTION_MODE("transaction_mode"),
    TRANSACTION_READ_ONLY("transaction_read_only"),
    SQL_LOG_BIN("sql_log_bin"),
    /** Always OFF, because no single binary log, and so no GTID set, describes a keyspace. */
    GTID_MODE("gtid_mode global.gtid_mode"),
    WAIT_TIMEOUT("wait_timeout"),
    NET_WRITE_TIMEOUT("net_write_timeout"),
    AUTO_CONVERT_JOIN("auto_convert_join"),
    MAPJOIN_SMALLTABLE_SIZE("mapjoin_smalltable_size"),
    MAPJOIN_TOTAL_SIZE("mapjoin_total_size"),
    IGNORE_MAPJOIN_HINT("ignore_mapjoin_hint"),
    SKEW_OPTION("skew_option");

    private static final Map<String, SessionItem> BY_SPELLING = Arrays.stream(values())
            .flatMap(item -> Pattern.compile(" ").splitAsStream(item.spellings).map(name -> Map.entry(name, item)))
            .collect(Collectors.toUnmodifiableMap(Map.Entry::getKey, Map.Entry::getValue));

    private final String spellings;

    SessionItem(String spellings) {
        this.spellings = spellings;
    }

    /** {@code name} is in upper case. */
    public static Optional<SessionItem> ofFunction(String name) {
        return Optional.ofNullable(BY_SPELLING.get(name + "()"));
    }

    /** {@code name} is in lower case. */
    public static Optional<SessionItem> ofVariable(String name) {
        return Optional.ofNullable(BY_SPELLING.get(name));
    }

    /** The variables by their names in lower case. */
    public static Map<String, SessionItem> variables() {
        return BY_SPELLING.entrySet().stream()
                .filter(entry -> entry.getKey().matches("\\w+"))
                .collect(Collectors.toUnmodifiableMap(Map.Entry::getKey, Map.Entry::getValue));
    }
}
