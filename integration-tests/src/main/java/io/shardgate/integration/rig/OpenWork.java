package io.shardgate.integration.rig;

import java.util.ArrayList;
import java.util.List;

/** Finds what connections have left unfinished on a server. */
public final class OpenWork {
    /**
     * INNODB_TRX would not do: it is a cached copy, and frequent reads keep it from ever being refreshed. The state here
     * can stay ACTIVE after the end, as it does for a detached XA branch. A transaction that is really open holds a
     * metadata lock, unless BEGIN opened it. Control connections, which have no database, never send BEGIN.
     */
    private static final String ACTIVE = """
            SELECT CONCAT('a transaction of connection ', PROCESSLIST_ID, ' in ', COALESCE(PROCESSLIST_DB, 'no database'))
            FROM performance_schema.events_transactions_current JOIN performance_schema.threads USING (THREAD_ID)
            WHERE STATE = 'ACTIVE' AND PROCESSLIST_ID <> CONNECTION_ID() AND NAME = 'thread/sql/one_connection'
              AND ((PROCESSLIST_DB IS NOT NULL AND AUTOCOMMIT = 'NO') OR THREAD_ID IN (
                SELECT OWNER_THREAD_ID FROM performance_schema.metadata_locks WHERE LOCK_DURATION = 'TRANSACTION'))
            """;

    /** InnoDB counts three columns of its own. */
    private static final String TEMPORARY_TABLES =
            "SELECT CONCAT('a temporary table of ', N_COLS - 3, ' columns') FROM information_schema.INNODB_TEMP_TABLE_INFO";

    private OpenWork() {}

    /** Those that are open or prepared. */
    public static List<String> transactions(Endpoint server) {
        List<String> found = new ArrayList<>(server.column("", ACTIVE));
        server.column("", "XA RECOVER").forEach(format -> found.add("a prepared XA branch of format " + format));
        return found;
    }

    /** Those made by CREATE TEMPORARY TABLE, and not MySQL's own. */
    public static List<String> temporaryTables(Endpoint server) {
        return server.column("", TEMPORARY_TABLES);
    }
}
