package io.shardgate.proxy.mysql.client;

/**
 * A server's identity, connection counts and connection limits, as one of its connections sees them.
 *
 * @param run the server's identity and start time, so it changes when the server restarts
 * @param accountLimit max_user_connections; if 0, the account has no limit and its connections aren't counted
 */
public record Census(
        String run,
        int limit,
        int connected,
        int accountLimit,
        int accountConnected,
        int waitTimeout,
        boolean readOnly) {
    /** Returns one cell for {@link #parse}. Needs no privilege, and works with performance_schema off. */
    public static final String QUERY = """
            SELECT /*+ SET_VAR(sql_big_selects = ON) SET_VAR(max_execution_time = 0) */ CONCAT_WS(' ',
              @@max_connections, MAX(IF(VARIABLE_NAME = 'Threads_connected', VARIABLE_VALUE, NULL)),
              @@session.max_user_connections,
              IF(@@session.max_user_connections = 0, 0, (SELECT COUNT(*) FROM information_schema.PROCESSLIST
                WHERE USER = SUBSTRING_INDEX(USER(), '@', 1))),
              @@session.wait_timeout, @@global.read_only OR @@global.innodb_read_only, @@server_uuid, @@hostname, @@port,
              UNIX_TIMESTAMP() - MAX(IF(VARIABLE_NAME = 'Uptime', VARIABLE_VALUE, NULL)))
            FROM performance_schema.global_status WHERE VARIABLE_NAME IN ('Threads_connected', 'Uptime') LIMIT 1""";

    public static Census parse(String cell) {
        String[] words = cell.split(" ", 7);
        return new Census(
                words[6],
                number(words[0]),
                number(words[1]),
                number(words[2]),
                number(words[3]),
                number(words[4]),
                words[5].equals("1"));
    }

    /** Whether a login error means that the server or the account has reached its connection limit. */
    public static boolean isOverLimit(int errorCode) {
        return errorCode == 1040 || errorCode == 1203 || errorCode == 1226;
    }

    private static int number(String digits) {
        return (int) Math.min(Long.parseLong(digits), 1 << 24);
    }
}
