package io.shardgate.integration.operations;

import static io.shardgate.integration.operations.Ledger.edited;
import static io.shardgate.integration.operations.Ledger.load;
import static io.shardgate.integration.operations.Ledger.soon;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.rig.ConfigFile;
import io.shardgate.integration.rig.Endpoint;
import io.shardgate.integration.rig.FlakyLink;
import io.shardgate.integration.rig.Launcher;
import io.shardgate.integration.rig.Program;
import io.shardgate.integration.rig.Resources;
import io.shardgate.integration.transaction.Client;
import io.shardgate.proxy.app.Proxy;
import io.shardgate.proxy.cluster.layout.TopologyChange;
import io.shardgate.proxy.cluster.placement.Adoption;
import io.shardgate.proxy.config.Config;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.yaml.snakeyaml.Yaml;

class StoredTopologyTest {
    /** Resolves only under the routing rule of {@link Ledger#edited}. */
    private static final String BY_RULE = "SELECT id FROM old_entry";

    private static final String NOTE = "keyspaces.ledger.vschema.tables.note";

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.unsharded("bystander"));

    private final Endpoint first = CLUSTER.shardServers().get(0).endpoint();
    private final Endpoint second = CLUSTER.shardServers().get(1).endpoint();
    private final Resources resources = new Resources();
    private final Ledger ledger = resources.add(new Ledger(first, second));

    @AfterEach
    void stop() {
        resources.close();
    }

    @Test
    void aChangeReachesEveryProxyAndNoOutdatedFileUndoesIt() {
        ConfigFile mine = ledger.config();
        ConfigFile theirs = ledger.config();
        Proxy proxy = start(mine);
        Proxy other = start(theirs);
        Ledger.fill(mine);

        proxy.reload(load(edited(mine)));
        assertThat(hasRule(theirs)).isTrue();

        other.reload(load(theirs.set("users.late.password", "late-secret")));
        assertThat(theirs.listener().as("late", "late-secret").acceptsLogin()).isTrue();
        ConfigFile outdated = ledger.config();
        start(outdated);
        assertThat(List.of(mine, theirs, outdated)).allMatch(StoredTopologyTest::hasRule);
        assertThat(TopologyChange.of(load(outdated), null).notice())
                .get()
                .asString()
                .contains("outdated", "version 2");
        assertThat(TopologyChange.of(load(mine), null).notice()).isEmpty();

        // A start publishes too. This file's difference from the last one includes the loss of the rule.
        start(ledger.config().set(NOTE, placedBy("id")));
        assertThat(List.of(mine, theirs, outdated)).noneMatch(StoredTopologyTest::hasRule);
        assertThat(versionOn(first)).isEqualTo(versionOn(second)).isEqualTo(3);
        assertThat(CLUSTER.proxy().column("", "SHOW DATABASES"))
                .contains("bystander")
                .doesNotContain("ledger");
    }

    @Test
    void anEmptyTableMovesOnEveryProxyAndOlderTransactionsCannotUseIt() {
        ConfigFile mine = ledger.config().set(NOTE, placedBy("id"));
        ConfigFile theirs = ledger.config().set(NOTE, placedBy("id"));
        Proxy proxy = start(mine);
        start(theirs);
        Ledger.fill(mine);
        Client client = resources.add(new Client(theirs.listener(), "ledger"));
        client.run("CREATE TABLE note (id INT, topic INT)", "BEGIN", "INSERT INTO note VALUES (1, 4)");
        Config moved = load(mine.set(NOTE, placedBy("topic")));
        assertThatThrownBy(() -> proxy.reload(moved)).hasMessageContaining("table note has rows");
        client.run("ROLLBACK", "BEGIN", "DELETE FROM entry WHERE id = 1");

        proxy.reload(moved);

        assertThatThrownBy(() -> client.run("INSERT INTO note VALUES (1, 4)"))
                .hasMessageContaining("has been placed anew");
        client.run("DELETE FROM entry WHERE id = 4", "COMMIT", "INSERT INTO note VALUES (1, 4)");
        assertThat(second.column(ledger.high, "SELECT id FROM note")).containsExactly("1");
        assertThat(Ledger.count(mine)).isEqualTo(Ledger.ROWS - 2);
    }

    @Test
    void theRangesOfAnEmptyKeyspaceChangeOnEveryProxy() {
        ConfigFile mine = ledger.config();
        ConfigFile theirs = ledger.config();
        Proxy proxy = start(mine);
        start(theirs);
        theirs.listener().execute("ledger", "CREATE TABLE entry (id INT PRIMARY KEY)");
        mine.set("keyspaces.ledger.shards", new LinkedHashMap<>());
        mine.addShard("ledger", "-10", first, ledger.low);
        mine.addShard("ledger", "10-", second, ledger.high);

        proxy.reload(load(mine));

        theirs.listener().execute("ledger", "INSERT INTO entry VALUES (1), (2)");
        assertThat(second.column(ledger.high, "SELECT id FROM entry")).containsExactly("1");
    }

    @Test
    void aHomeThatHasLostCommitsIsBroughtUpToTheNewestCopy() {
        ledger.filled();
        String[] backup = dumpOfTopology(first);
        Ledger.start(edited(ledger.config())).close();
        first.execute("", backup);
        assertThat(versionOn(first)).isEqualTo(1);

        ConfigFile outdated = ledger.config();
        start(outdated);

        assertThat(hasRule(outdated)).isTrue();
        soon(() -> assertThat(versionOn(first)).isEqualTo(2));
    }

    @Test
    void whileTheHomeIsDownAnotherServerLeadsToTheClusterAndChangesWait() throws IOException {
        FlakyLink home = resources.add(new FlakyLink(first));
        Supplier<ConfigFile> file = () -> ledger.with(home.endpoint(), ledger.low, second, ledger.high);
        ConfigFile original = file.get();
        try (Proxy proxy = Ledger.start(original)) {
            Ledger.fill(original);
            proxy.reload(load(edited(original)));
        }
        home.refuseNew(true);

        ConfigFile outdated = file.get();
        Proxy proxy = start(outdated);
        assertThat(outdated.listener().column("ledger", BY_RULE + " WHERE id = 4"))
                .containsExactly("4");
        assertThatThrownBy(() -> proxy.reload(load(file.get().set(NOTE, placedBy("id")))))
                .hasMessageContaining("can't be changed now");
        start(edited(file.get()).set("keyspaces.ledger.vschema.tables.entry.guaranteed_unique", List.of("code")));
        assertThat(versionOn(second)).isEqualTo(2);

        home.refuseNew(false);
        soon(() -> assertThat(versionOn(second)).isEqualTo(3));
    }

    @Test
    void theHomeMovesWithItsProxies() {
        ConfigFile mine = ledger.config();
        ConfigFile theirs = ledger.config();
        Proxy proxy = start(mine);
        start(theirs);
        Ledger.fill(mine);

        proxy.reload(load(mine.set("home", second.address())));
        proxy.reload(load(edited(mine)));

        assertThat(hasRule(theirs)).isTrue();
        String members =
                "SELECT id FROM members JOIN topologies USING (cluster_id) WHERE layout LIKE '%" + ledger.low + "%'";
        soon(() -> assertThat(second.column("_shardgate", members + " AND NOT expelled"))
                .hasSize(2));
    }

    @Test
    void eachProxyKeepsItsOwnAddressOfAServer() throws IOException {
        ConfigFile direct = ledger.config();
        start(direct);
        Ledger.fill(direct);
        FlakyLink link = resources.add(new FlakyLink(second));
        ConfigFile relayed = ledger.withHigh(link.endpoint(), ledger.high);
        start(relayed);

        link.refuseNew(true);
        link.reset();

        assertThat(Ledger.count(direct)).isEqualTo(Ledger.ROWS);
        assertThatThrownBy(() -> Ledger.count(relayed)).hasMessageContaining("unavailable");
        assertThat(TopologyChange.of(load(direct), null).notice()).isEmpty();
        link.refuseNew(false);
    }

    @Test
    void aCopyOfEveryServerNeverTakesOverTheOriginal() {
        ConfigFile original = ledger.with(first, ledger.low, first, ledger.high);
        start(original);
        Ledger.fill(original);
        // This gives the second server its sidecar tables.
        resources.add(new Ledger(second, second)).filled();
        for (String database : List.of(ledger.low, ledger.high)) {
            Ledger.copy(first, database, second, database);
            second.execute("", Ledger.dumpOfRecords(first, database));
        }
        second.execute("", dumpOfTopology(first));
        ConfigFile staging = ledger.with(second, ledger.low, second, ledger.high);
        assertThatThrownBy(() -> start(staging)).hasMessageContaining("still take writes");

        Adoption.run(load(staging));
        start(staging);
        staging.listener().execute("ledger", "DELETE FROM entry");

        assertThat(versionOn(first)).isEqualTo(1);
        assertThat(Ledger.count(original)).isEqualTo(Ledger.ROWS);
    }

    @Test
    void anEarlierFileStartsAfreshOnDatabasesThatWereDropped() {
        ledger.filled();
        Ledger.start(edited(ledger.config())).close();
        ledger.close();
        first.execute("", "CREATE DATABASE " + ledger.low);

        ConfigFile earlier = ledger.config();
        start(earlier);
        Ledger.fill(earlier);

        assertThat(hasRule(earlier)).isFalse();
    }

    @Test
    void statusShowsTheStoredTopologyThroughAnOutdatedFile() {
        ConfigFile config = ledger.config().set("home", second.address());
        String outdated = config.write().toString();
        assertThat(TopologyChange.of(load(config), null).stored().isPublished()).isFalse();
        start(config).reload(load(config.set(NOTE, placedBy("id"))));

        assertThat(status("--config", outdated))
                .contains(
                        "topology version 2",
                        "Home: " + second.address(),
                        config.listener().port() + ", process",
                        "ledger/-80: database " + ledger.low + ", primary " + first.address(),
                        "Unresolved commits: none",
                        "outdated");
        Map<String, Object> printed = new Yaml().load(status("--config", outdated, "--yaml"));
        ConfigFile pasted = new ConfigFile(first);
        printed.forEach(pasted::set);
        assertThat(load(pasted).layout()).isEqualTo(load(config).layout());
        assertThat(first.column("_shardgate", "SELECT CONCAT(layout, last_file) FROM topologies")
                        .toString())
                .doesNotContain("password", config.listener().password());
    }

    private static String status(String... options) {
        List<String> command = Launcher.command("status");
        command.addAll(List.of(options));
        return Program.run(command, Launcher.START_LIMIT).successText();
    }

    private Proxy start(ConfigFile config) {
        return resources.add(Ledger.start(config));
    }

    private String[] dumpOfTopology(Endpoint server) {
        return Ledger.dump(server, "topologies", "layout LIKE '%" + ledger.low + "%'");
    }

    private int versionOn(Endpoint server) {
        String sql = "SELECT version FROM topologies WHERE layout LIKE '%" + ledger.low + "%'";
        return Integer.parseInt(server.column("_shardgate", sql).getFirst());
    }

    private static boolean hasRule(ConfigFile serving) {
        try (Client client = new Client(serving.listener(), "ledger")) {
            return client.outcome(BY_RULE) == 0;
        }
    }

    private static Map<String, Object> placedBy(String column) {
        return Map.of("column_vindexes", List.of(Map.of("column", column, "name", "by_id")));
    }
}
