package io.shardgate.integration.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.mysql.cj.jdbc.JdbcStatement;
import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Shard;
import io.shardgate.integration.bed.Twin;
import io.shardgate.integration.faults.Attempt.Protocol;
import io.shardgate.integration.rig.Endpoint;
import io.shardgate.integration.transaction.Client;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.Pipe;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Clients that stall, leave or take all connections. The check after each test shows that they left nothing. */
class ClientFaultTest {
    private static final String KEYSPACE = "fickle";
    private static final String WIDE_ROWS = Feed.wideRows(500_000);

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Feed.keyspace(KEYSPACE)).set("clients.write_timeout", "500ms");

    private final Shard lastShard = CLUSTER.shards(KEYSPACE).getLast();

    static Stream<String> largeResults() {
        return Stream.of(
                WIDE_ROWS + " WHERE id IN ("
                        + String.join(",", CLUSTER.shards(KEYSPACE).getLast().column("SELECT id FROM feed")) + ")",
                WIDE_ROWS + " ORDER BY id",
                Feed.EXCHANGE.replace("gate.id", "REPEAT('x', 500000 + gate.id)"));
    }

    @ParameterizedTest(name = "{index}")
    @MethodSource("largeResults")
    void aClientThatStopsReadingIsDroppedAndSeesNoEnd(String sql, Twin other) throws SQLException {
        other.ask(sql.replace("500000", "5")).rows();
        try (Connection client = CLUSTER.proxy().connect(KEYSPACE)) {
            Statement statement = client.createStatement();
            statement.setFetchSize(Integer.MIN_VALUE);
            ResultSet rows = statement.executeQuery(sql);

            Feed.await("the client is dropped", () -> !isRunning(other, "REPEAT"));

            assertThatThrownBy(() -> readAll(rows)).isInstanceOf(SQLException.class);
        }
    }

    @ParameterizedTest(name = "{index}")
    @MethodSource("largeResults")
    void aClientLeavesInMidStream(String sql, Twin leaver, Twin other) throws SQLException {
        leaver.ask("BEGIN").ok();
        leaver.ask("UPDATE feed SET writes = 1").ok();
        Statement statement = leaver.proxy().createStatement();
        statement.setFetchSize(Integer.MIN_VALUE);
        assertThat(statement.executeQuery(sql).next()).isTrue();

        leaver.proxy().abort(Runnable::run);

        other.assertSame("SELECT * FROM feed FOR UPDATE");
    }

    @ParameterizedTest
    @ValueSource(strings = {Feed.EXCHANGE, "UPDATE feed JOIN gate ON gate.other = feed.other SET writes = gate.id"})
    void aClientLeavesInMidExchange(String sql, Twin other) throws SQLException {
        try (Client locker = new Client(lastShard.server().endpoint(), lastShard.database())) {
            Feed.assertExchangeWorks(other);
            locker.run("LOCK TABLES gate WRITE");
            try (Attempt leaver = new Attempt(CLUSTER.proxy(), KEYSPACE, Protocol.TEXT, sql).start()) {
                Feed.await(
                        leaver + " is stuck",
                        () -> !Feed.stuckOn(lastShard.server()).isEmpty());
            }

            Feed.await(
                    "its work is stopped",
                    () -> Feed.stuckOn(lastShard.server()).isEmpty());
        }
        other.assertSame("SELECT * FROM feed FOR UPDATE");
    }

    @Test
    void aClientThatStopsSendingItsFileIsDroppedAndLoadsNothing(Twin other) throws SQLException, IOException {
        Pipe file = Pipe.open();
        try (Connection client = CLUSTER.proxy().connect(KEYSPACE, "allowLoadLocalInfile=true")) {
            JdbcStatement statement = client.createStatement().unwrap(JdbcStatement.class);
            statement.execute("BEGIN");
            statement.execute("UPDATE feed SET writes = 1");
            statement.setLocalInfileInputStream(Channels.newInputStream(file.source()));
            Future<Boolean> load = Executors.newVirtualThreadPerTaskExecutor()
                    .submit(() -> statement.execute("LOAD DATA LOCAL INFILE 'rows' INTO TABLE feed"));
            try {
                other.assertAllSame("SET innodb_lock_wait_timeout = 15", "SELECT * FROM feed FOR UPDATE");
            } finally {
                file.sink().close();
            }
            assertThat(load).failsWithin(Duration.ofSeconds(20));
        }
    }

    @Test
    void aFullPoolFailsItsOwnShardsStatementsUntilAConnectionIsFree() {
        Endpoint small = CLUSTER.startProxy(CLUSTER.config().set("pool.size", 1).set("pool.acquire_timeout", "250ms"));
        String onLast = "SELECT other FROM feed WHERE id = " + Feed.ON_LAST_SHARD;
        try (Client holder = new Client(small, KEYSPACE).run("BEGIN", onLast + " FOR UPDATE");
                Client other = new Client(small, KEYSPACE)) {
            for (String sql :
                    List.of(onLast, onLast, "SELECT * FROM feed", Feed.EXCHANGE, "UPDATE feed SET writes = 1")) {
                assertThatThrownBy(() -> other.run(sql))
                        .as(sql)
                        .hasMessageContaining("No connection to shard fickle/c0- came free in 250 ms");
                assertThat(other.number("SELECT writes FROM feed WHERE id = " + Feed.ON_FIRST_SHARD))
                        .isZero();
            }

            holder.run("COMMIT");

            assertThat(other.number("SELECT COUNT(*) FROM feed WHERE writes = 0"))
                    .isEqualTo(Feed.ROWS);
        }
    }

    private static boolean isRunning(Twin observer, String text) {
        return observer.ask("SHOW FULL PROCESSLIST").toString().contains(text);
    }

    private static void readAll(ResultSet rows) throws SQLException {
        while (rows.next()) {
            rows.getInt(1);
        }
    }
}
