package io.shardgate.proxy.execution;

import io.shardgate.proxy.mysql.client.Request;
import io.shardgate.proxy.session.connections.ProgramTexts;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.session.state.SessionState;

/**
 * Stored code reads FOUND_ROWS() and ROW_COUNT() from its connection. Neither can be set, so the connection runs a
 * statement that finds, or affects, as many rows as the client's last one did.
 */
public final class PreviousStatement {
    /** Above this many rows, checking whether any stored program calls the function is cheaper than producing them. */
    private static final long CHEAP_ROWS = 1000;

    private static final String TABLE = "`_shardgate_row_count`";

    private PreviousStatement() {}

    /** Sends a statement that may run stored code. */
    public static void sendAfter(SessionState session, ShardConnection connection, Request request) {
        connection.flush();
        if (!connection.canRelay(request)) {
            // Preparing would reset ROW_COUNT().
            connection.describe(request.sql());
        }
        long found = session.foundRows();
        long affected = session.rowCount();
        if (found > CHEAP_ROWS && !ProgramTexts.mayMention(connection, "found_rows")) {
            found = 0;
        }
        String finding = select("SQL_CALC_FOUND_ROWS", found);
        if (affected < 0) {
            connection.query(finding + " LIMIT 0");
        } else if (affected <= Math.min(found, 1)) {
            connection.execute(finding + " LIMIT " + affected + " INTO @_shardgate_row");
        } else if (ProgramTexts.mayMention(connection, "row_count")) {
            connection.atStatementEnd("DROP TEMPORARY TABLE IF EXISTS " + TABLE);
            connection.execute("CREATE TEMPORARY TABLE " + TABLE + " (i BIGINT PRIMARY KEY) ENGINE = InnoDB");
            connection.execute("INSERT INTO " + TABLE + " " + select("", affected));
            connection.query(finding + " LIMIT 0");
            connection.execute("DELETE FROM " + TABLE + " WHERE i > 0 LIMIT " + affected);
        } else {
            connection.query(finding + " LIMIT 0");
        }
        connection.send(request);
    }

    private static String select(String option, long rows) {
        return """
                SELECT /*+ SET_VAR(cte_max_recursion_depth = 4294967295) SET_VAR(sql_big_selects = ON) */ %s i FROM (
                  WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %s) SELECT i FROM n) AS n
                WHERE i <= %<s""".formatted(option, rows);
    }
}
