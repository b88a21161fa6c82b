package io.shardgate.proxy.mysql.client;

/**
 * Which server a connection has reached, and how many connections that has and allows.
 *
 * @param run names the server and the second at which it started
 * @param accountLimit 0 if the account has no limit of its own, and its connections are then not counted
 */
public record Census(String run, int limit, int connected, int accountLimit, int accountConnected, int waitTimeout) {
    /** Gives one cell. It needs no privilege, and works with performance_schema off and under any session settings. */
    public static final String QUERY = """
            SELECT /*+ SET_VAR(sql_big_selects = ON) SET_VAR(max_execution_time = 0) */ CONCAT_WS(' ',
              @@max_connections, MAX(IF(VARIABLE_NAME = 'Threads_connected', VARIABLE_VALUE, NULL)),
              @@session.max_user_connections,
              IF(@@session.max_user_connections = 0, 0, (SELECT COUNT(*) FROM information_schema.PROCESSLIST
                WHERE USER = SUBSTRING_INDEX(USER(), '@', 1))),
              @@session.wait_timeout, @@server_uuid, @@hostname, @@port,
              UNIX_TIMESTAMP() - MAX(IF(VARIABLE_NAME = 'Uptime', VARIABLE_VALUE, NULL)))
            FROM performance_schema.global_status WHERE VARIABLE_NAME IN ('Threads_connected', 'Uptime') LIMIT 1""";

    public static Census parse(String cell) {
        String[] words = cell.split(" ", 6);
        return new Census(
                words[5], number(words[0]), number(words[1]), number(words[2]), number(words[3]), number(words[4]));
    }

    /** Whether an error at login says that the server, or the account, has all the connections that it may. */
    public static boolean isOverLimit(int errorCode) {
        return errorCode == 1040 || errorCode == 1203 || errorCode == 1226;
    }

    private static int number(String digits) {
        return (int) Math.min(Long.parseLong(digits), 1 << 24);
    }
}
