package io.shardgate.integration.admin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.rig.ConfigFile;
import io.shardgate.integration.rig.Endpoint;
import io.shardgate.integration.rig.Launcher;
import io.shardgate.integration.rig.Polling;
import io.shardgate.integration.rig.Program;
import io.shardgate.proxy.app.Proxy;
import io.shardgate.proxy.config.Config;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AdminPortTest {
    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.hashedById("watched", "a", "b")
            .with(
                    "CREATE TABLE a (id INT PRIMARY KEY, k INT, note VARCHAR(40))",
                            "CREATE TABLE b (id INT PRIMARY KEY, k INT)",
                    "INSERT INTO a VALUES (1, 1, 'x'), (2, 2, 'x'), (3, 3, 'x'), (4, 4, 'x')",
                            "INSERT INTO b VALUES (1, 4), (2, 3), (3, 2), (4, 1)"));

    private final AdminPort admin = new AdminPort();

    @Test
    void countsStatementsByTierShardAndOutcome() {
        Endpoint proxy = start();
        proxy.execute(
                "watched",
                "SELECT * FROM a WHERE id = 1",
                "SELECT * FROM a WHERE id = 2",
                "SELECT * FROM a WHERE id = 1",
                "SELECT * FROM a",
                "SELECT /*+ BROADCAST(b) */ a.id FROM a JOIN b ON a.k = b.k");
        assertThat(admin.metric("statement_duration_seconds_count{tier='scatter'}"))
                .isEqualTo(1);
        assertThat(admin.metric("statement_duration_seconds_bucket{tier='exchange',le='+Inf'}"))
                .isEqualTo(1);
        assertThat(admin.metric("shard_statement_duration_seconds_count{keyspace='watched',shard='c0-'}"))
                .isGreaterThanOrEqualTo(2);
        assertThat(admin.metric("exchange_rows_total{movement='broadcast'}")).isEqualTo(16);
        assertThat(admin.metric("plan_cache_hits_total")).isEqualTo(2);
        assertThat(admin.metric("pool_open_connections{keyspace='watched',shard='-40'}"))
                .isPositive();
        assertThat(admin.metric("shard_up{keyspace='watched',shard='-40'}")).isEqualTo(1);

        proxy.execute("watched", "BEGIN", "UPDATE a SET note = 'y' WHERE id = 1", "COMMIT", "UPDATE a SET note = 'z'");
        assertThatThrownBy(() -> proxy.execute("watched", "INSERT INTO b VALUES (1, 1)"))
                .hasMessageContaining("Duplicate");
        assertThat(admin.metric("commits_total{kind='one_phase'}")).isEqualTo(1);
        assertThat(admin.metric("commits_total{kind='two_phase'}")).isEqualTo(1);
        assertThat(admin.metric("statement_errors_total{code='1062'}")).isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT note AS 'sesame', 'sesame' \"sesame\", x'736573616d65' /* sesame */ FROM a WHERE id IN (1, 4, 73313) ORDER BY k LIMIT 73313 -- sesame",
                "SELECT CONCAT(MAX(note), 'sesame'), 'sesame', COUNT(*) + 73313 'sesame' FROM a GROUP BY k LIMIT 73313, 73313",
                "SELECT /*+ REDISTRIBUTE(a b) skew(a (k) (73313)) skew(b (k) ('sesame')) QB_NAME(sesame) */ @'sesame' FROM a JOIN b ON a.k = b.k",
                "SELECT CONCAT(DATABASE(), 'sesame') FROM a WHERE note = 'sesame'",
                "UPDATE a JOIN b ON a.k = b.k SET note = 'sesame' WHERE b.id = 73313"
            })
    void showsPlansWithoutLiterals(String sql) {
        Endpoint proxy = start();
        proxy.execute("watched", sql, "SET @password = 'sesame'");
        assertThatThrownBy(() -> proxy.execute("watched", "sesame 73313")).isNotNull();
        String pages = admin.planPaths().stream().map(admin::get).collect(Collectors.joining());
        assertThat(pages).containsPattern("\\(tier [23]\\)").doesNotContain("sesame", "73313", "736573616d65");
    }

    @Test
    void keepsThePlanOfAPreparedStatement() throws SQLException {
        try (Connection connection = start().connect("watched", "useServerPrepStmts=true");
                PreparedStatement statement = connection.prepareStatement("SELECT k FROM a WHERE id = ?")) {
            for (int run = 0; run < 3; run++) {
                statement.setInt(1, 1);
                statement.executeQuery().close();
            }
        }
        assertThat(admin.planPaths().stream().map(admin::get)).anyMatch(page -> page.contains("vindex by_id on a(id)"));
        assertThat(admin.metric("shard_statement_duration_seconds_count{keyspace='watched',shard='-40'}"))
                .isGreaterThanOrEqualTo(3);
    }

    @Test
    void isReadOnlyAndNamesShardsThatAreDown() {
        ConfigFile config = CLUSTER.config().set("admin", admin.address());
        config.set("keyspaces.watched.shards.c0-.primary", Endpoint.LOOPBACK + ":" + Endpoint.freePort());
        CLUSTER.startProxy(config);
        assertThat(Polling.until(() -> admin.get("/health").equals("watched/c0- is down\n"), Duration.ofSeconds(20)))
                .isTrue();
        assertThat(admin.send("GET", "/health").statusCode()).isEqualTo(503);
        assertThat(admin.send("HEAD", "/health/live").statusCode()).isEqualTo(200);
        assertThat(admin.get("/")).contains("class=\"range down\"", "class=\"range up\"");
        assertThat(admin.send("POST", "/").statusCode()).isEqualTo(405);
        assertThat(admin.send("GET", "/config").statusCode()).isEqualTo(404);
        assertThatThrownBy(this::start).hasMessageContaining("can't listen on " + admin.address());
    }

    @Test
    void followsAReloadAndADrain() {
        ConfigFile config = CLUSTER.config().set("admin", admin.address());
        try (Proxy proxy = Proxy.start(Config.load(config.write()))) {
            config.listener().execute("watched", "SELECT * FROM a");
            String replica = Endpoint.LOOPBACK + ":" + Endpoint.freePort();
            proxy.reload(Config.load(config.set("keyspaces.watched.shards.-40.replicas", List.of(replica))
                    .write()));
            config.listener().execute("watched", "SELECT * FROM a");
            assertThat(admin.metric("statement_duration_seconds_count{tier='scatter'}"))
                    .isEqualTo(2);
            assertThat(admin.get("/metrics"))
                    .contains("shardgate_replica_up{address=\"" + replica + "\",keyspace=\"watched\",shard=\"-40\"} 0");
            assertThat(admin.get("/")).contains(replica);
            proxy.drain();
            assertThat(admin.send("GET", "/health/live").statusCode()).isEqualTo(503);
        }
    }

    @Test
    void logsSlowStatementsWithoutLiterals() {
        ConfigFile config = CLUSTER.config().set("slow_query_threshold", "100ms");
        try (Program proxy = Launcher.serve(config, "-XX:TieredStopAtLevel=1")) {
            config.listener()
                    .execute("watched", "SELECT SLEEP(0.2) AS `two\nlines` FROM a WHERE id = 1 AND note <> 'sesame'");
            proxy.awaitReady(() -> proxy.output().contains("SLEEP"), Duration.ofSeconds(20));
            assertThat(proxy.output())
                    .contains(
                            "tier=route shards=1 rows=1 error=0 user=app keyspace=watched sql=SELECT SLEEP(?) AS `two lines` FROM a WHERE id = ? AND note <> ?")
                    .doesNotContain("sesame");
        }
    }

    @Test
    void loadsNothingOfThisWhenItIsOff() {
        ConfigFile config = CLUSTER.config();
        try (Program proxy = Launcher.serve(config, "-XX:TieredStopAtLevel=1", "-Xlog:class+load")) {
            config.listener()
                    .execute(
                            "watched",
                            "SELECT * FROM a WHERE id = 1",
                            "SELECT * FROM a WHERE id = 1",
                            "SELECT a.id FROM a JOIN b ON a.k = b.k");
            assertThat(proxy.output().lines())
                    .anyMatch(line -> line.contains("proxy.execution.exchange."))
                    .filteredOn(line -> line.matches(".*(micrometer|httpserver|proxy\\.(admin|metrics)\\.).*"))
                    .isEmpty();
        }
    }

    private Endpoint start() {
        Endpoint proxy = CLUSTER.startProxy(CLUSTER.config().set("admin", admin.address()));
        assertThat(Polling.until(() -> admin.send("GET", "/health").statusCode() == 200, Duration.ofSeconds(20)))
                .isTrue();
        return proxy;
    }
}
