package io.shardgate.integration.lookup;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Inserts;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Twin;
import io.shardgate.integration.rig.ConfigFile;
import io.shardgate.integration.rig.Endpoint;
import io.shardgate.integration.rig.Launcher;
import io.shardgate.integration.rig.Polling;
import io.shardgate.integration.rig.Program;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class LookupCommandTest {
    private static final String WITHOUT = """
            sharded: true
            vindexes: {by_id: {type: hash}}
            tables:
              account: {column_vindexes: [{column: id, name: by_id}]}
              numbers: {column_vindexes: [{column: number, name: by_id}]}
            """;
    private static final String WITH = WITHOUT.replace(
                    "{type: hash}}",
                    "{type: hash}, by_number: {type: lookup_unique, owner: account, params: {table: numbers, from: number, to: ksid}}}")
            .replace("id, name: by_id}]", "id, name: by_id}, {column: number, name: by_number}]");
    private static final String BY_NUMBER = "SELECT id FROM account WHERE number = 10007";

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.sharded("filled", 4, WITHOUT)
            .with(
                    "CREATE TABLE account (id INT, part VARCHAR(3), number INT, PRIMARY KEY (part, id))",
                    "CREATE TABLE numbers (number INT PRIMARY KEY, ksid VARBINARY(8))",
                    Inserts.numbered("account", 3000, id -> "'p%d', %d".formatted(id % 3, id + 10_000))));

    private static ConfigFile config() {
        ConfigFile config = CLUSTER.config();
        config.setVschema("filled", WITH);
        return config;
    }

    private static Program.Exit lookup(String action, String vindex) {
        return Program.run(
                Launcher.command("lookup", action, "--config", config().write().toString(), vindex),
                Launcher.START_LIMIT);
    }

    private static int queriesFor(Endpoint proxy) {
        assertThat(proxy.column("filled", BY_NUMBER)).containsExactly("7");
        try (Twin twin = new Twin(proxy.connect("filled"), CLUSTER.reference().connect("filled"))) {
            return twin.ask("VEXPLAIN QUERIES " + BY_NUMBER).rows().size();
        } catch (SQLException e) {
            throw new AssertionError(e);
        }
    }

    @Test
    void aNewLookupRoutesOnlyWhileItIsKnownToBeComplete() {
        Endpoint proxy = CLUSTER.startProxy(config());
        assertThat(queriesFor(proxy)).isEqualTo(4);

        // A duplicate on the last shard stops the first run partway.
        proxy.execute("filled", "INSERT INTO account VALUES (1, 'zzz', 10004)");
        Program.Exit stopped = lookup("fill", "filled.by_number");
        assertThat(stopped.status()).isEqualTo(1);
        assertThat(stopped.text()).contains("3/4", "Duplicate entry '10004'");
        assertThat(queriesFor(proxy)).isEqualTo(4);
        proxy.execute("filled", "DELETE FROM account WHERE part = 'zzz'");

        CompletableFuture<Program.Exit> filling =
                CompletableFuture.supplyAsync(() -> lookup("fill", "filled.by_number"));
        for (int step = 0; !filling.isDone(); step++) {
            writeDespiteDeadlocks(
                    proxy, "UPDATE account SET number = %d WHERE id = %d".formatted(20_000 + step, 3000 - step % 2000));
        }
        assertThat(filling.join().successText()).contains("is complete").doesNotContain("1/4");
        assertThat(proxy.column("filled", "SELECT number FROM numbers ORDER BY 1"))
                .isEqualTo(proxy.column("filled", "SELECT number FROM account ORDER BY 1"));
        assertThat(Polling.until(() -> queriesFor(proxy) == 2, Duration.ofSeconds(10)))
                .isTrue();

        CLUSTER.shards("filled").forEach(shard -> shard.execute("DELETE FROM numbers WHERE number = 10007"));
        Program.Exit verified = lookup("verify", "filled.by_number");
        assertThat(verified.status()).isEqualTo(1);
        assertThat(verified.text()).contains("lacks 1 entries for 3000 rows");
        assertThat(queriesFor(proxy)).isEqualTo(4);

        proxy.execute("filled", "INSERT INTO numbers SELECT 10007, X'fb8baaad918119b8'");
        assertThat(lookup("verify", "filled.by_number").successText()).contains("is complete");
        assertThat(Polling.until(() -> queriesFor(proxy) == 2, Duration.ofSeconds(10)))
                .isTrue();

        // The first file would count as outdated, so this one differs from it.
        ConfigFile without = CLUSTER.config();
        without.setVschema("filled", WITHOUT + "require_explicit_routing: false");
        CLUSTER.startProxy(without);
        assertThat(Polling.until(() -> queriesFor(proxy) == 4, Duration.ofSeconds(10)))
                .isTrue();
    }

    private static void writeDespiteDeadlocks(Endpoint proxy, String sql) {
        try (Connection connection = proxy.connect("filled")) {
            connection.createStatement().execute(sql);
        } catch (SQLException e) {
            assertThat(e.getErrorCode()).as(e.getMessage()).isEqualTo(1213);
        }
    }

    @Test
    void listsTheLookupsWhenGivenAnotherName() {
        Program.Exit exit = lookup("fill", "by_id");
        assertThat(exit.status()).isEqualTo(1);
        assertThat(exit.text()).contains("no such lookup vindex", "filled.by_number");
    }
}
