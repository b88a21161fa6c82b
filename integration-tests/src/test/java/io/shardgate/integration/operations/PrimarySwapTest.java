package io.shardgate.integration.operations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.channel.EventLoopGroup;
import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Shard;
import io.shardgate.integration.rig.ConfigFile;
import io.shardgate.integration.rig.Endpoint;
import io.shardgate.integration.rig.Polling;
import io.shardgate.integration.transaction.Client;
import io.shardgate.proxy.app.reload.Deployment;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.cluster.topology.ServingMap;
import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.execution.Services;
import io.shardgate.proxy.handler.Sessions;
import io.shardgate.proxy.mysql.net.Transport;
import io.shardgate.proxy.mysql.server.Frontend;
import io.shardgate.proxy.support.time.Scheduler;
import io.shardgate.routing.plan.Plan;
import io.shardgate.routing.plan.PlanningContext;
import io.shardgate.routing.planner.statistics.TableStatistics;
import io.shardgate.routing.semantics.binding.StoredTable;
import io.shardgate.routing.semantics.catalog.Catalog;
import io.shardgate.routing.sql.lexer.Dialect;
import io.shardgate.routing.sql.lexer.Lexer;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.vschema.TableName;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What a reload keeps. The last shard's new primary is its old server under another name. */
class PrimarySwapTest {
    private static final String SQL = "SELECT size FROM thing WHERE id = 1";
    private static final Tokens READ = Lexer.lex(SQL, Dialect.DEFAULT);
    private static final TableName THING = new TableName("swapped", "thing");

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.hashedById("swapped", "thing")
            .with(
                    "CREATE TABLE thing (id INT PRIMARY KEY, size INT)",
                    "INSERT INTO thing VALUES (1, 2), (2, 3), (3, 4), (4, 1)"));

    private final Shard untouched = CLUSTER.shards("swapped").getFirst();
    private final Shard moved = CLUSTER.shards("swapped").getLast();
    private final ConfigFile config = CLUSTER.config().set("control.pool_size", 1);
    private final EventLoopGroup loops = Transport.newEventLoops(1);
    private final Deployment deployment = new Deployment(load(), loops);

    @AfterEach
    void stop() {
        deployment.close();
        loops.shutdownGracefully(0, 5, TimeUnit.SECONDS).awaitUninterruptibly();
    }

    @Test
    void aNewPrimaryLeavesPlansStatisticsAndOtherPoolsAlone() throws IOException, SQLException {
        List<String> others = connectionsTo(untouched);
        try (Frontend unused = listen();
                Client client = new Client(config.listener(), "swapped")) {
            assertThat(client.number(SQL)).isEqualTo(2);
            List<String> pooled = connectionsTo(untouched).stream()
                    .filter(id -> !others.contains(id))
                    .toList();
            assertThat(pooled).isNotEmpty();
            String control = controlConnectionId();
            Plan plan = deployment.services().planner().plan(READ, planning());
            Catalog catalog = deployment.services().control().schema().current();
            TableStatistics statistics = deployment.services().statistics().of(THING);
            assertThat(statistics).isNotEqualTo(TableStatistics.UNKNOWN);

            Endpoint server = moved.server().endpoint();
            String alias = (server.host().equals("localhost") ? Endpoint.LOOPBACK : "localhost") + ":" + server.port();
            config.set("keyspaces.swapped.shards." + moved.name() + ".primary", alias);
            reloadAndRetire();

            assertThat(deployment.services().planner().cached(READ, planning())).isSameAs(plan);
            assertThat(deployment.services().control().schema().current()).isSameAs(catalog);
            assertThat(deployment.services().statistics().of(THING)).isSameAs(statistics);
            assertThat(client.number("SELECT SUM(size) FROM thing")).isEqualTo(10);
            assertThat(connectionsTo(untouched)).containsAll(pooled);
            assertThat(controlConnectionId()).isEqualTo(control);

            // Sampling must not use the retired generation's servers and pools.
            deployment.services().statistics().refresh(THING);
            assertThat(deployment.services().statistics().of(THING)).isNotSameAs(statistics);
        }
    }

    @Test
    void aNewPrimaryIsStillVetted() {
        config.set(
                "keyspaces.swapped.shards." + moved.name() + ".primary",
                untouched.server().endpoint().address());
        assertThatThrownBy(() -> deployment.replace(load())).hasMessageContaining("keyspace swapped");
    }

    @Test
    void aChangeOfTheVschemaOrOfControlSettingsIsNotMissed() throws SQLException {
        Services before = deployment.services();
        String control = controlConnectionId();
        config.set("keyspaces.swapped.vschema.tables.thing.guaranteed_unique", List.of("size"))
                .set("control.query_timeout", "77s");
        reloadAndRetire();
        assertThat(StoredTable.of(
                                THING, deployment.services().control().schema().current())
                        .table()
                        .guaranteedUnique())
                .containsExactly("size");
        assertThat(deployment.services().planner()).isNotSameAs(before.planner());
        assertThat(controlConnectionId()).isNotEqualTo(control);
    }

    private Config load() {
        return Config.load(config.write());
    }

    private Frontend listen() throws IOException {
        return Frontend.bind(
                load().frontend(), loops, () -> "8.4.0", new Sessions(deployment::services, deployment.gate()));
    }

    private void reloadAndRetire() {
        Scheduler retiring = deployment.services().control().scheduler();
        deployment.replace(load());
        assertThat(Polling.until(retiring::isClosed, Duration.ofSeconds(30))).isTrue();
    }

    private PlanningContext planning() {
        return new PlanningContext(deployment.services().control().schema().current(), "swapped");
    }

    /** The only connection in the untouched server's control pool. */
    private String controlConnectionId() throws SQLException {
        ServingMap serving = deployment.services().control().serving();
        try (Connection connection =
                serving.pools().connect(serving.topology().primaries().getFirst())) {
            return Jdbc.firstColumn(connection, "SELECT CONNECTION_ID()").getFirst();
        }
    }

    private static List<String> connectionsTo(Shard shard) {
        return shard.server()
                .endpoint()
                .column("", "SELECT ID FROM information_schema.PROCESSLIST WHERE DB = '" + shard.database() + "'");
    }
}
