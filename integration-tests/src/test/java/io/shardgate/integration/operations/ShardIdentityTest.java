package io.shardgate.integration.operations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.rig.ConfigFile;
import io.shardgate.integration.rig.Endpoint;
import io.shardgate.integration.rig.Launcher;
import io.shardgate.integration.rig.Program;
import io.shardgate.proxy.app.Proxy;
import io.shardgate.proxy.cluster.layout.TopologyChange;
import io.shardgate.proxy.cluster.placement.Adoption;
import io.shardgate.proxy.cluster.placement.PlacementCheck;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ShardIdentityTest {
    private static final String CURE = "shardgate adopt";

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.unsharded("bystander"));

    private final Endpoint first = CLUSTER.shardServers().get(0).endpoint();
    private final Endpoint second = CLUSTER.shardServers().get(1).endpoint();
    private final Ledger ledger = new Ledger(first, second);

    @AfterEach
    void dropDatabases() {
        ledger.close();
    }

    @Test
    void tablesWithoutRowsAreRefusedAtStartAndAtReload() {
        ledger.filled();
        Ledger.createEmpty(first, ledger.high);
        ConfigFile wrong = ledger.withHigh(first, ledger.high);
        assertRefused(wrong, "is not known to be shard ledger/80-");
        assertThat(PlacementCheck.run(TopologyChange.of(Ledger.load(wrong), null))
                        .toString())
                .contains(CURE);
        ConfigFile config = ledger.config();
        try (Proxy proxy = Ledger.start(config)) {
            assertThatThrownBy(() -> proxy.reload(Ledger.load(wrong))).hasMessageContaining(CURE);
            assertThat(Ledger.count(config)).isEqualTo(Ledger.ROWS);
        }
    }

    @Test
    void aCopyIsServedOnlyOnceAdoptedAndItsOriginalNoLonger() {
        ledger.filled();
        Ledger.copy(second, ledger.high, first, ledger.high);
        ConfigFile moved = ledger.withHigh(first, ledger.high);
        assertRefused(moved, "that shard is database " + ledger.high);
        first.execute("", Ledger.dumpOfRecords(second, ledger.high));
        assertRefused(moved, "a copy and not a replica");

        assertThat(Program.run(
                                Launcher.command(
                                        "adopt", "--config", moved.write().toString()),
                                Launcher.START_LIMIT)
                        .successText())
                .contains("as shard ledger/80-");
        assertThat(Ledger.countAfterStart(moved)).isEqualTo(Ledger.ROWS);
        first.execute(ledger.high, "DELETE FROM entry WHERE id = 4");
        assertThat(Ledger.countAfterStart(ledger.config())).isEqualTo(Ledger.ROWS - 1);
        assertRefused(
                Ledger.edited(ledger.config()), "that shard is database " + ledger.high + " on " + first.address());
    }

    @Test
    void shardsNamedTheWrongWayRoundAreNeitherServedNorAdopted() {
        ledger.filled();
        String newLow = ledger.database("a");
        String newHigh = ledger.database("b");
        Ledger.copy(first, ledger.low, second, newLow);
        Ledger.copy(second, ledger.high, first, newHigh);
        ConfigFile swapped = ledger.with(first, newHigh, second, newLow);
        assertRefused(swapped, "misplaced rows");
        assertThatThrownBy(() -> Adoption.run(Ledger.load(swapped))).hasMessageContaining("misplaced rows");
        assertThatThrownBy(() -> Adoption.run(Ledger.load(ledger.withHigh(first, ledger.database("absent")))))
                .hasMessageContaining("table entry is missing");

        // With their rows in place, they are a deployment of their own.
        assertThat(Ledger.countAfterStart(ledger.with(second, newLow, first, newHigh)))
                .isEqualTo(Ledger.ROWS);
        assertRefused(ledger.withHigh(first, newHigh), "is not known to be shard");
        assertThat(Ledger.countAfterStart(ledger.config())).isEqualTo(Ledger.ROWS);
    }

    @Test
    void aDatabaseThatWasCreatedAnewInPlaceIsRefused() {
        ledger.filled();
        long created =
                Long.parseLong(second.column("", "SELECT UNIX_TIMESTAMP()").getFirst());
        second.execute(
                ledger.high,
                "SET timestamp = " + (created + 5),
                "DROP TABLE entry",
                "CREATE TABLE entry (id INT PRIMARY KEY)");
        assertRefused(ledger.config(), "created anew");
    }

    @Test
    void anotherAddressOfTheSameServerIsServed() {
        ledger.filled();
        Endpoint renamed = new Endpoint(
                second.host().equals("localhost") ? Endpoint.LOOPBACK : "localhost",
                second.port(),
                second.user(),
                second.password());
        assertThat(Ledger.countAfterStart(ledger.withHigh(renamed, ledger.high)))
                .isEqualTo(Ledger.ROWS);
    }

    @Test
    void aDeploymentThatHasPlacementsAloneIsServedAndGuarded() {
        Ledger.createEmpty(first, ledger.low);
        Ledger.createEmpty(second, ledger.high);
        first.execute(ledger.low, "INSERT INTO entry VALUES (1)");
        second.execute(ledger.high, "INSERT INTO entry VALUES (4)");
        storePlacements(first, ledger.low, "all rows", "-80");
        storePlacements(second, ledger.high, "no rows", "80-");
        Ledger.createEmpty(first, ledger.high);

        assertRefused(ledger.withHigh(first, ledger.high), "has never been served");
        assertThat(Ledger.countAfterStart(ledger.config())).isEqualTo(2);
        assertRefused(ledger.withHigh(first, ledger.high), "that shard is database");
    }

    @Test
    void emptyDatabasesReplaceEmptyOrDroppedOnes() {
        ConfigFile config = ledger.config();
        try (Proxy proxy = Ledger.start(config)) {
            config.addShard("ledger", "80-", first, ledger.database("next"));
            proxy.reload(Ledger.load(config));
            Ledger.fill(config);
            ledger.close();
            config.addShard("ledger", "-80", second, ledger.database("a"));
            config.addShard("ledger", "80-", second, ledger.database("b"));
            proxy.reload(Ledger.load(config));
            Ledger.fill(config);
            assertThat(Ledger.count(config)).isEqualTo(Ledger.ROWS);
        }
    }

    @Test
    void anUnshardedKeyspaceIsKnownToTheOthers() {
        ledger.filled();
        ConfigFile config = ledger.config();
        config.setVschema("side", "sharded: false");
        config.addShard("side", "-", first, ledger.database("side"));
        assertThat(Ledger.countAfterStart(config)).isEqualTo(Ledger.ROWS);
        first.execute(ledger.database("side"), "CREATE TABLE note SELECT 1 AS id");
        config.addShard("side", "-", second, ledger.database("side"));
        assertRefused(config, "is not known to be shard side/-");
    }

    private void storePlacements(Endpoint server, String database, String unlisted, String range) {
        server.execute(
                "",
                "CREATE DATABASE IF NOT EXISTS _shardgate",
                """
                CREATE TABLE IF NOT EXISTS _shardgate.placements (shard_database VARBINARY(256) NOT NULL,
                  table_name VARBINARY(1024) NOT NULL, placement MEDIUMTEXT NOT NULL, keyspace_databases MEDIUMTEXT NOT NULL,
                  PRIMARY KEY (shard_database, table_name)) ENGINE = InnoDB CHARSET = utf8mb4""",
                "INSERT INTO _shardgate.placements VALUES ('%s', '', '%s', '%s\n%s'), ('%1$s', 'entry', 'range %s of -80,80- by hash(id)', '')"
                        .formatted(database, unlisted, ledger.low, ledger.high, range));
    }

    private static void assertRefused(ConfigFile config, String reason) {
        assertThatThrownBy(() -> Ledger.start(config).close()).hasMessageContainingAll(reason, CURE);
    }
}
