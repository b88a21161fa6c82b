package io.shardgate.integration.operations;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardgate.integration.bed.MysqlClient;
import io.shardgate.integration.rig.Endpoint;
import io.shardgate.integration.rig.Launcher;
import io.shardgate.integration.rig.LocalServers;
import io.shardgate.integration.rig.Program;
import io.shardgate.integration.rig.Resources;
import io.shardgate.integration.server.Servers;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;

/** Follows docs/migration.md and then docs/backup.md, under the least privileges that they name. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class OperatorPagesTest {
    private static final int CUSTOMERS = 400;
    private static final Duration LIMIT = Launcher.START_LIMIT;
    private static final Resources RESOURCES = new Resources();
    private static final Endpoint PROXY = new Endpoint(Endpoint.LOOPBACK, Endpoint.freePort(), "app", "app-secret");
    private static final String VERIFY =
            "shardgate verify --from $SOURCE_USER@$SOURCE_HOST:$SOURCE_PORT/shop --config shardgate.yaml";

    @TempDir
    static Path directory;

    /** It also holds two of the shards. */
    private static Endpoint source;

    private static Endpoint second;
    private static String proposal;
    private static String verdict;

    @BeforeAll
    static void migrate() throws IOException {
        source = startServer();
        second = startServer();
        try (InputStream script = OperatorPagesTest.class.getResourceAsStream("source.sql")) {
            MysqlClient.run(source, script.readAllBytes()).successText();
        }
        Page page = Page.named("migration.md");
        proposal = run(page.commands("1.") + page.commands("2.")).successText();
        Program proxy = RESOURCES.add(shell(page.commands("3.") + "wait"));
        proxy.awaitReady(() -> proxy.output().contains("is alive"), LIMIT);
        verdict = run(page.commands("4.") + page.commands("5.") + page.commands("6."))
                .successText();
    }

    @AfterAll
    static void stop() {
        RESOURCES.close();
    }

    @Test
    @Order(1)
    void initPlacesTablesAndListsWhatWouldBeRefused() {
        assertThat(proposal)
                .contains(
                        "customers: sharded by id",
                        "orders: sharded by customer_id",
                        "addresses: sharded by customer_id",
                        "reviews: sharded by customer_id",
                        "sessions: sharded by token",
                        "products: copied to every shard",
                        "categories: copied to every shard",
                        "odd: name #1: whole on the first shard",
                        "audit: whole on the first shard",
                        "foreign key referrer from customers to customers is left out",
                        "foreign key lives from addresses to customers gets ON UPDATE RESTRICT",
                        "trigger count_order on orders",
                        "function doubled",
                        "procedure tidy",
                        "event nightly",
                        "view doubles is left out: it needs doubled()",
                        "table audit becomes InnoDB",
                        "unique key email of customers",
                        "products.weight is a FLOAT")
                .doesNotContain(source.password(), "more tables, triggers");
    }

    @Test
    @Order(2)
    void theCopyIsWholeAndKeepsItsForeignKeys() throws IOException {
        assertThat(verdict).contains("9 of 9 tables are the same").doesNotContain("more privileges");
        for (String sql : List.of(
                "SELECT CONCAT_WS(' ', name, spent) FROM best ORDER BY spent DESC, name LIMIT 5",
                "SELECT COUNT(*) FROM orders o JOIN sessions s ON s.hits = o.id")) {
            assertThat(PROXY.column("shop", sql)).isEqualTo(source.column("shop", sql));
        }
        assertThatThrownBy(() -> PROXY.execute(
                        "shop", "INSERT INTO orders (customer_id, product_id, total) VALUES (99999, 1, 1)"))
                .hasMessageContaining("foreign key constraint fails");
        assertThat(Page.named("migration.md").text())
                .contains(Files.readString(Page.checkout().resolve("deploy/grants.sql"))
                        .split("\n", 2)[1]);
    }

    @Test
    @Order(3)
    void theDumpsBinaryLogSettingsNeverReachTheShards() {
        assertThat(directory.resolve("rows.sql")).content(ISO_8859_1).contains("SQL_LOG_BIN= 0", "GTID_PURGED");
        assertThat(second.column("", "SELECT @@global.gtid_purged")).containsExactly("");
        assertThat(MysqlClient.run(second, "SHOW BINLOG EVENTS").successText())
                .contains("(shop_2.orders)", "(shop_3.orders)", "(shop_3.products)", "Write_rows");
    }

    @Test
    @Order(4)
    void verifyFindsAChangedValueALostRowAndAStaleCopy() throws IOException {
        second.execute("shop_2", "UPDATE sessions SET odds = -1.2345678901234567e-101");
        assertThat(run(VERIFY).text()).contains("differs  sessions");
        second.execute("shop_2", "UPDATE sessions SET odds = -1.2345678901234567e-100");
        second.execute(
                "shop_2",
                "UPDATE sessions SET data = NULL WHERE data = 'NULL' LIMIT 1",
                "DELETE FROM reviews LIMIT 1",
                "UPDATE products SET weight = weight + 0.000001 WHERE id = 1");
        Program.Exit exit = run(VERIFY);
        assertThat(exit.status()).isEqualTo(1);
        assertThat(exit.text())
                .contains(
                        "differs  sessions: 600 rows in the source and on the shards, but their values differ",
                        "differs  reviews: 500 rows in the source, 499 on the shards",
                        "differs  products: 20 rows in the source and on shop/80-c0",
                        "6 of 9 tables");
    }

    @Test
    @Order(5)
    void mistakesGetAClearErrorAndOverwriteNothing() throws IOException {
        Program.Exit exit = run("""
                shardgate init --from root:hunter2@$SOURCE_HOST:$SOURCE_PORT/shop || echo status $?
                shardgate init --from $SOURCE_USER@$SOURCE_HOST:$SOURCE_PORT/shop || echo status $?
                shardgate init --from $SOURCE_USER@$SOURCE_HOST:$SOURCE_PORT/none || echo status $?""");
        assertThat(exit.text())
                .containsSubsequence(
                        "without a password",
                        "status 2",
                        "the file exists",
                        "status 2",
                        "Unknown database 'none'",
                        "status 1")
                .doesNotContain("hunter2", "\tat ");
    }

    @Test
    @Order(6)
    void aBackupUnderTrafficRestoresWholeTransactions() throws IOException {
        Page page = Page.named("backup.md");
        try (Transfers transfers = new Transfers(PROXY, CUSTOMERS)) {
            run(page.commands("Back up")).successText();
            transfers.awaitMore();
        }
        PROXY.execute("shop", "UPDATE customers SET balance = 0");
        run(page.commands("Restore")).successText();
        assertThat(PROXY.column(
                        "shop", "SELECT CONCAT_WS(' ', COUNT(*), SUM(balance), MIN(balance) < 100) FROM customers"))
                .containsExactly("400 40000 1");
        PROXY.execute("shop", "INSERT INTO orders (customer_id, product_id, total) VALUES (1, 1, -1)");
        assertThat(PROXY.column("shop", "SELECT id > 1000 FROM orders WHERE total = -1"))
                .containsExactly("1");

        second.execute("", "CREATE DATABASE plain");
        MysqlClient.run(second, Files.readAllBytes(directory.resolve("shop.sql")), "--database=plain")
                .successText();
        assertThat(second.column("plain", "SELECT SUM(balance) FROM customers")).containsExactly("40000");
    }

    @Test
    @Order(7)
    void tablesAreAlteredWhileTransfersGoOn() throws IOException {
        List<String> total = PROXY.column("shop", "SELECT SUM(balance) FROM customers");
        try (Transfers transfers = new Transfers(PROXY, CUSTOMERS)) {
            run(Page.named("backup.md").commands("ALTER")).successText();
            transfers.awaitMore();
        }
        assertThat(PROXY.column("shop", "SELECT SUM(balance) FROM customers FORCE INDEX (by_name) WHERE note IS NULL"))
                .isEqualTo(total);
    }

    /** The test bed's account has the name that the page gives to the proxy's. */
    private static Endpoint startServer() {
        Endpoint server = RESOURCES.add(Servers.startDurable()).endpoint();
        server.execute("", "RENAME USER '" + server.user() + "' TO operator");
        return server.as("operator", server.password());
    }

    private static Program.Exit run(String commands) throws IOException {
        try (Program shell = shell(commands)) {
            return shell.awaitExit(LIMIT);
        }
    }

    private static Program shell(String commands) throws IOException {
        ProcessBuilder builder = new ProcessBuilder("sh", "-ec", commands).directory(directory.toFile());
        Map<String, String> variables = builder.environment();
        variables.put(
                "PATH",
                Page.checkout() + ":" + LocalServers.installation().client().getParent() + ":" + variables.get("PATH"));
        variables.put("JAVA_OPTS", "-XX:TieredStopAtLevel=1");
        // To the mysql client, localhost means a socket.
        String host = InetAddress.getAllByName(source.host())[0].getHostAddress();
        variables.putAll(Map.of(
                "SOURCE_HOST",
                host,
                "SOURCE_PORT",
                "" + source.port(),
                "SOURCE_USER",
                source.user(),
                "SOURCE_PASSWORD",
                source.password(),
                "SERVERS",
                host + ":" + source.port() + "," + host + ":" + second.port(),
                "ADMIN_USER",
                source.user(),
                "ADMIN_PASSWORD",
                source.password(),
                "PROXY_PORT",
                "" + PROXY.port(),
                "MYSQL_PASSWORD",
                "backend-secret",
                "APP_PASSWORD",
                PROXY.password()));
        return Program.start(builder);
    }
}
