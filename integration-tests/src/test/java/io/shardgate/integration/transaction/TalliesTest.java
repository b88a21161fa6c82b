package io.shardgate.integration.transaction;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Shard;
import io.shardgate.integration.rig.ConfigFile;
import io.shardgate.integration.rig.Endpoint;
import io.shardgate.proxy.app.Proxy;
import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.cluster.placement.Adoption;
import io.shardgate.proxy.cluster.xa.ShardKeys;
import io.shardgate.proxy.cluster.xa.TallyUpkeep;
import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.config.Topology;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What becomes of the tallies when proxies leave and shards lose data. */
class TalliesTest {
    private static final String KEYSPACE = "tallies";

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Bank.keyspace(KEYSPACE));

    private static Topology topology;
    private static Shard first;
    private static String rowsOfFirst;

    @BeforeAll
    static void shareTheCluster() {
        CLUSTER.startProxy(CLUSTER.config());
        topology = Config.load(CLUSTER.config().write()).topology();
        first = CLUSTER.shards(KEYSPACE).getFirst();
        long key = new ShardKeys(topology)
                .of(topology.vschema().keyspace(KEYSPACE).orElseThrow().shards().getFirst());
        rowsOfFirst = "_shardgate.tallies WHERE shard = " + key;
    }

    @Test
    void aShardThatHasLostCommitsIsNamedUntilItIsAdopted() {
        transfer(CLUSTER.proxy());
        first.execute("UPDATE " + rowsOfFirst.replace("WHERE", "SET tally = tally ^ 1 WHERE")
                + " AND table_key <> 0 LIMIT 1");
        assertThatThrownBy(TalliesTest::sum)
                .hasMessageContaining("has lost commits")
                .hasMessageContaining("tallies/-40");

        Adoption.run(Config.load(CLUSTER.config().write()));
        assertThat(sum()).isEqualTo(Bank.TOTAL);
    }

    @Test
    void aShardThatHasMovedWithoutItsTalliesGetsThemBack() {
        transfer(CLUSTER.proxy());
        first.execute("DELETE FROM " + rowsOfFirst);
        assertThat(sum()).isEqualTo(Bank.TOTAL);
    }

    @Test
    void theRowsOfDepartedProxiesAreFoldedIntoOne() throws SQLException {
        ConfigFile file = CLUSTER.config();
        Config config = Config.load(file.write());
        try (Proxy visitor = Proxy.start(config)) {
            transfer(file.listener());
        }
        transfer(CLUSTER.proxy());
        try (ControlPools pools = new ControlPools(config.control())) {
            new TallyUpkeep(topology, pools).foldDeparted(List.of(1L));
        }
        assertThat(first.column("SELECT DISTINCT proxy FROM " + rowsOfFirst)).containsExactly("0");
        assertThat(sum()).isEqualTo(Bank.TOTAL);
    }

    private static void transfer(Endpoint proxy) {
        List<Integer> accounts = Bank.onePerShard(CLUSTER, KEYSPACE);
        proxy.execute(KEYSPACE, "BEGIN", Bank.add(accounts.get(0), -1), Bank.add(accounts.get(1), 1), "COMMIT");
    }

    private static String sum() {
        return CLUSTER.proxy().column(KEYSPACE, Bank.SUM).getFirst();
    }
}
