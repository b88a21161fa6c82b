package io.shardgate.integration.bed;

import io.shardgate.integration.rig.Endpoint;
import io.shardgate.integration.server.MysqlServer;
import java.util.ArrayList;
import java.util.List;

/** Finds transactions that were left open or prepared on a server. */
public final class OpenTransactions {
    /** INNODB_TRX would not do: it is a cached copy, and frequent reads keep it from ever being refreshed. */
    private static final String ACTIVE = """
            SELECT CONCAT('a transaction of connection ', PROCESSLIST_ID, ' in ', COALESCE(PROCESSLIST_DB, 'no database'))
            FROM performance_schema.events_transactions_current JOIN performance_schema.threads USING (THREAD_ID)
            WHERE STATE = 'ACTIVE' AND PROCESSLIST_ID <> CONNECTION_ID() AND NAME = 'thread/sql/one_connection'
            """;

    private OpenTransactions() {}

    public static List<String> on(MysqlServer server) {
        Endpoint endpoint = server.endpoint();
        List<String> found = new ArrayList<>(endpoint.column("", ACTIVE));
        endpoint.column("", "XA RECOVER").forEach(format -> found.add("a prepared XA branch of format " + format));
        return found;
    }
}
