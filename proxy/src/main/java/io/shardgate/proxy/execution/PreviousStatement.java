package io.shardgate.proxy.execution;

import io.shardgate.proxy.backend.Request;
import io.shardgate.proxy.shard.Lease;
import io.shardgate.proxy.shard.ProgramTexts;
import io.shardgate.proxy.state.SessionState;

/**
 * Stored code reads FOUND_ROWS() and ROW_COUNT() from its connection. Neither can be set, so the connection runs a
 * statement that finds, or affects, as many rows as the client's last one did.
 */
public final class PreviousStatement {
    /** Beyond this, looking whether any program could ask is cheaper than counting. */
    private static final long CHEAP_ROWS = 1000;

    private static final String TABLE = "`_shardgate_row_count`";

    private PreviousStatement() {}

    /** Sends a statement that may run stored code. */
    public static void sendAfter(SessionState session, Lease lease, Request request) {
        lease.flush();
        if (!lease.canRelay(request)) {
            // Preparing would reset ROW_COUNT().
            lease.describe(request.sql());
        }
        long found = session.foundRows();
        long affected = session.rowCount();
        if (found > CHEAP_ROWS && !ProgramTexts.mayMention(lease, "found_rows")) {
            found = 0;
        }
        String finding = select("SQL_CALC_FOUND_ROWS", found);
        if (affected < 0) {
            lease.query(finding + " LIMIT 0");
        } else if (affected <= Math.min(found, 1)) {
            lease.execute(finding + " LIMIT " + affected + " INTO @_shardgate_row");
        } else if (ProgramTexts.mayMention(lease, "row_count")) {
            lease.atStatementEnd("DROP TEMPORARY TABLE IF EXISTS " + TABLE);
            lease.execute("CREATE TEMPORARY TABLE " + TABLE + " (i BIGINT PRIMARY KEY) ENGINE = InnoDB");
            lease.execute("INSERT INTO " + TABLE + " " + select("", affected));
            lease.query(finding + " LIMIT 0");
            lease.execute("DELETE FROM " + TABLE + " WHERE i > 0 LIMIT " + affected);
        } else {
            lease.query(finding + " LIMIT 0");
        }
        lease.send(request);
    }

    private static String select(String option, long rows) {
        return """
                SELECT /*+ SET_VAR(cte_max_recursion_depth = 4294967295) SET_VAR(sql_big_selects = ON) */ %s i FROM (
                  WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %s) SELECT i FROM n) AS n
                WHERE i <= %<s""".formatted(option, rows);
    }
}
