package io.shardgate.integration.backend;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.rig.ConfigFile;
import io.shardgate.integration.rig.Endpoint;
import io.shardgate.integration.rig.FlakyLink;
import io.shardgate.integration.rig.Polling;
import io.shardgate.integration.rig.Resources;
import io.shardgate.integration.server.MysqlServer;
import io.shardgate.integration.server.Servers;
import io.shardgate.integration.transaction.Client;
import io.shardgate.proxy.app.Proxy;
import io.shardgate.proxy.config.Config;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Connections to a server die, or seem to, while new ones work. */
class DeadLinkTest {
    private static final String LOCK = "UPDATE item SET n = n + 1 WHERE id = 1";
    private static final String ALL = "SELECT COUNT(*) FROM item";

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.hashedById("links", "item")
                    .with("CREATE TABLE item (id INT PRIMARY KEY, n INT)", "INSERT INTO item VALUES (1, 0), (4, 0)"))
            .onOwnServers(() -> List.of(Servers.start()));

    private final MysqlServer server = CLUSTER.shardServers().getFirst();
    private final Resources resources = new Resources();
    private final FlakyLink link = resources.add(new FlakyLink(server.endpoint()));
    private final String admin = Endpoint.LOOPBACK + ":" + Endpoint.freePort();

    private final HttpClient http = resources.add(HttpClient.newHttpClient());

    DeadLinkTest() throws IOException {}

    @AfterEach
    void stop() {
        resources.close();
    }

    @Test
    void silentConnectionsAreGivenUpAndWorkingOnesAreNot() {
        Endpoint proxy = startProxy("2s");
        Client stranded = client(proxy).run("BEGIN", LOCK);
        Client later = client(proxy).run(ALL);
        await(() -> health() == 200);
        link.silence();
        CompletableFuture<String> failure = CompletableFuture.supplyAsync(
                () -> catchThrowable(() -> stranded.run(LOCK)).getMessage(), Thread::startVirtualThread);

        await(() -> health() == 503);
        assertThat(failure.orTimeout(30, TimeUnit.SECONDS).join()).contains("Shard links/-40", "has been silent");
        // The server has let go of the lock, and idle connections have been dropped unused.
        Client holder = client(CLUSTER.proxy()).run("SET innodb_lock_wait_timeout = 20", "BEGIN", LOCK);
        await(() -> health() == 200);
        assertThat(later.number(ALL)).isEqualTo(2);

        CompletableFuture<Integer> waiting = later.start(LOCK);
        assertThat(client(proxy).number("SELECT SLEEP(3) FROM item WHERE id = 4"))
                .isZero();
        holder.run("ROLLBACK");
        assertThat(waiting.join()).isZero();
    }

    @Test
    void aResetThatOnlyTheProxySeesEndsTheServersSide() {
        Endpoint proxy = startProxy("10m");
        Client lost = client(proxy).run("DO GET_LOCK('mine', 0)", "BEGIN", LOCK);
        List<String> before = threads();
        link.resetNearEnds();

        client(CLUSTER.proxy()).run("SET innodb_lock_wait_timeout = 10", LOCK);
        await(() -> server.endpoint().column("", "SELECT IS_FREE_LOCK('mine')").contains("1"));
        assertThat(lost.outcome("COMMIT")).isNotZero();
        assertThat(before).isNotEmpty();
        await(() -> threads().stream().noneMatch(before::contains));
    }

    @Test
    void theSameIdAfterARestartIsLeftAlone() {
        Endpoint proxy = startProxy("10m");
        Client lost = client(proxy).run("BEGIN", LOCK);
        long id = Long.parseLong(server.endpoint().column("", """
                        SELECT PROCESSLIST_ID FROM performance_schema.data_locks
                        JOIN performance_schema.threads USING (THREAD_ID) WHERE OBJECT_NAME = 'item'""").getFirst());
        link.silence();
        link.refuseNew(true);
        server.restart();
        List<Client> bystanders = new ArrayList<>();
        do {
            bystanders.add(resources.add(new Client(server.endpoint(), "")));
        } while (bystanders.getLast().number("SELECT CONNECTION_ID()") < id);
        assertThat(bystanders.getLast().number("SELECT CONNECTION_ID()")).isEqualTo(id);
        link.resetNearEnds();
        link.refuseNew(false);

        assertThat(lost.outcome("COMMIT")).isNotZero();
        await(() -> lost.outcome(LOCK) == 0);
        // Once a later orphan has been ended, the earlier ones have had their turn.
        lost.run("BEGIN", LOCK);
        link.resetNearEnds();
        client(CLUSTER.proxy()).run("SET innodb_lock_wait_timeout = 10", LOCK);
        assertThat(bystanders).allMatch(bystander -> bystander.outcome("DO 0") == 0);
    }

    private Endpoint startProxy(String silenceTimeout) {
        server.endpoint()
                .execute("", "CREATE USER IF NOT EXISTS relayed IDENTIFIED BY 'secret'", "GRANT ALL ON *.* TO relayed");
        ConfigFile config = CLUSTER.config()
                .set("backend.user", "relayed")
                .set("backend.password", "secret")
                .set("admin", admin)
                .set("control.silence_timeout", silenceTimeout);
        CLUSTER.shards("links")
                .forEach(shard -> config.addShard("links", shard.name(), link.endpoint(), shard.database()));
        resources.add(Proxy.start(Config.load(config.write())));
        return config.listener();
    }

    private List<String> threads() {
        return server.endpoint()
                .column("", "SELECT ID FROM performance_schema.processlist WHERE USER = 'relayed' AND DB IS NOT NULL");
    }

    private Client client(Endpoint proxy) {
        return resources.add(new Client(proxy, "links"));
    }

    private int health() {
        return http.sendAsync(
                        HttpRequest.newBuilder(URI.create("http://" + admin + "/health"))
                                .build(),
                        HttpResponse.BodyHandlers.discarding())
                .join()
                .statusCode();
    }

    private static void await(BooleanSupplier condition) {
        assertThat(Polling.until(condition, Duration.ofSeconds(30))).isTrue();
    }
}
