package io.shardgate.integration.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Inserts;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Sql;
import io.shardgate.integration.bed.Twin;
import io.shardgate.integration.rig.Polling;
import io.shardgate.integration.server.MysqlServer;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;

/** Tables on four shards, of which the second and the last are on the second server. */
final class Feed {
    static final int ROWS = 200;
    static final String LAST_SHARD = "c0-";
    static final int ON_FIRST_SHARD = 1;
    static final int ON_LAST_SHARD = 4;

    /** Moves feed's rows to the other shards first, and then those of gate. */
    static final String EXCHANGE =
            "SELECT /*+ REDISTRIBUTE(feed gate) */ feed.id, gate.id FROM feed JOIN gate ON gate.other = feed.other";

    private Feed() {}

    static Keyspace keyspace(String name) {
        return Keyspace.hashedById(name, "feed", "gate")
                .with(
                        "CREATE TABLE feed (id INT PRIMARY KEY, other INT, writes INT)",
                        Inserts.numbered("feed", ROWS, id -> (ROWS - id) + ", 0"),
                        "CREATE TABLE gate (id INT PRIMARY KEY, other INT)",
                        Inserts.numbered("gate", ROWS, id -> Integer.toString(id * 7 % ROWS)));
    }

    /** MySQL would warn of the hint. */
    static void assertExchangeWorks(Twin twin) {
        twin.assertSame(Sql.text(EXCHANGE).onReference(EXCHANGE.replace("/*+", "/*")));
    }

    /** Rows too wide for any buffer on their way to keep them back. */
    static String wideRows(int bytes) {
        return "SELECT id, REPEAT('x', %d) FROM feed".formatted(bytes);
    }

    /** The connections of a server that wait for a lock, or sleep inside a statement. */
    static List<String> stuckOn(MysqlServer server) {
        return server.endpoint().column("", """
                SELECT PROCESSLIST_ID FROM performance_schema.threads
                WHERE PROCESSLIST_DB IS NOT NULL
                    AND (PROCESSLIST_STATE IN ('User sleep', 'Waiting for table metadata lock')
                        OR THREAD_ID IN (SELECT REQUESTING_THREAD_ID FROM performance_schema.data_lock_waits))""");
    }

    static void await(String what, BooleanSupplier condition) {
        assertThat(Polling.until(condition, Duration.ofSeconds(30))).as(what).isTrue();
    }
}
