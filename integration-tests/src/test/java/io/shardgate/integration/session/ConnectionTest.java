package io.shardgate.integration.session;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardgate.integration.bed.Answer;
import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Shard;
import io.shardgate.integration.bed.Twin;
import io.shardgate.integration.rig.Polling;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ConnectionTest {
    private static final String SLOW = "SELECT id FROM job WHERE SLEEP(60) = 1";

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.hashedById("running", "job")
                    .with(
                            "CREATE TABLE job (id BIGINT PRIMARY KEY)",
                            "INSERT INTO job VALUES (1), (2), (3), (4), (5), (6), (7), (8)"))
            .set("users.guest.password", "guest");

    @Test
    void killQueryStopsEveryShardAndKeepsTheSession(Twin twin) {
        Twin victim = CLUSTER.twin("running");
        CompletableFuture<Answer> slow = startSlowQuery(victim);
        String id = twin.ask("SELECT id FROM information_schema.processlist WHERE info = '" + SLOW + "'")
                .column(0)
                .getFirst();

        twin.ask("KILL QUERY " + id).ok();

        assertThat(slow.join().failure().number()).isEqualTo(1317);
        awaitSleepingShards(0);
        assertThat(victim.ask("SELECT CONNECTION_ID()").column(0)).containsExactly(id);
    }

    @Test
    void killEndsTheSessionAndItsTransaction(Twin twin) {
        Twin victim = CLUSTER.twin("running");
        String id = victim.ask("SELECT CONNECTION_ID()").column(0).getFirst();
        victim.ask("BEGIN").ok();
        victim.ask("DELETE FROM job WHERE id = 1").ok();
        victim.ask("INSERT INTO job VALUES (100)").ok();
        assertThatThrownBy(() -> CLUSTER.proxy().as("guest", "guest").execute("", "KILL " + id))
                .hasMessageContaining("not owner");
        assertThat(CLUSTER.proxy().as("guest", "guest").column("", "SHOW PROCESSLIST"))
                .hasSize(1);

        twin.ask("KILL " + id + " + 0").ok();

        assertThat(victim.ask("COMMIT").failed()).isTrue();
        twin.assertSame("SELECT * FROM job FOR UPDATE");
        twin.assertSameError("KILL 4000000000", 1094);
        twin.assertSameError("KILL QUERY CONNECTION_ID()", 1317);
    }

    @Test
    void releaseHangsUpAfterAnswering(Twin twin) {
        twin.assertAllSame("BEGIN", "DELETE FROM job", "ROLLBACK RELEASE");

        assertThat(twin.ask("SELECT 1").failed()).isTrue();
        CLUSTER.twin("running").assertSame("SELECT * FROM job");
    }

    @Test
    void anIdleClientIsDroppedAfterItsWaitTimeout(Twin twin) {
        String listed = "SELECT 1 FROM information_schema.processlist WHERE id = "
                + twin.ask("SELECT CONNECTION_ID()").column(0).getFirst();
        twin.assertSame("SET wait_timeout = 1");
        assertThat(twin.ask("SELECT SLEEP(1.2)").column(0)).containsExactly("0");

        assertThat(Polling.until(() -> CLUSTER.proxy().column("", listed).isEmpty(), Duration.ofSeconds(10)))
                .isTrue();
        assertThat(twin.ask("SELECT 1").failed()).isTrue();
    }

    @Test
    void aDumpsBinaryLogSettingsNeverReachAShard(Twin twin) {
        twin.ask("SET @before = @@SESSION.SQL_LOG_BIN").ok();
        twin.ask("SET @@SESSION.SQL_LOG_BIN = 0").ok();
        assertThat(twin.ask("SET @@GLOBAL.GTID_PURGED=/*!80000 '+'*/ '3e11fa47-71ca-11e1-9e33-c80aa9429562:1-5'")
                        .warnings())
                .hasSize(1);

        assertThat(twin.ask("SELECT CONCAT(@before, @@sql_log_bin, @@GLOBAL.gtid_mode)")
                        .column(0))
                .containsExactly("10OFF");
        for (Shard shard : CLUSTER.shards("running")) {
            assertThat(shard.column("SELECT @@global.gtid_purged")).containsExactly("");
        }
    }

    private static CompletableFuture<Answer> startSlowQuery(Twin session) {
        CompletableFuture<Answer> answer = CompletableFuture.supplyAsync(() -> session.ask(SLOW));
        awaitSleepingShards(
                CLUSTER.shardsWithRows("running", "SELECT 1 FROM job").size());
        return answer;
    }

    private static void awaitSleepingShards(int count) {
        String sleeping = "SELECT 1 FROM information_schema.processlist WHERE db = DATABASE() AND state = 'User sleep'";
        assertThat(Polling.until(
                        () -> CLUSTER.shardsWithRows("running", sleeping).size() == count, Duration.ofSeconds(10)))
                .isTrue();
    }
}
