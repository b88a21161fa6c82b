package io.shardgate.proxy.cluster.placement;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.cluster.ControlPlane;
import io.shardgate.proxy.cluster.check.StoredIds;
import io.shardgate.proxy.cluster.home.Home;
import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.cluster.jdbc.Finding;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.cluster.layout.Publication;
import io.shardgate.proxy.cluster.layout.TopologyChange;
import io.shardgate.proxy.cluster.xa.TallyUpkeep;
import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.config.Topology;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.Shard;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;

/** The {@code adopt} command: records the configured databases as the shards, if no row is misplaced. */
public final class Adoption {
    private final TopologyChange change;
    private final Config config;
    private final Topology topology;
    private final ControlPools pools;

    private Adoption(TopologyChange change, ControlPools pools) {
        this.change = change;
        this.config = change.nextConfig();
        this.topology = config.topology();
        this.pools = pools;
    }

    public static void run(Config config) {
        try (ControlPools pools = new ControlPools(config.control())) {
            new Adoption(TopologyChange.toAdopt(config), pools).adopt();
        } catch (SQLException e) {
            throw ErrorCode.NO_BACKEND.error(Jdbc.reason(e));
        }
    }

    private void adopt() throws SQLException {
        Inventory inventory = new Inventory(config, topology, pools);
        refuseFor(Server.describe(inventory.unreachable()));
        refuseFor(Server.describe(change.obstacles()));
        refuseFor(unusableSites(inventory));
        refuseFor(missingTables());
        refuseFor(PlacementCheck.misplacedRows(topology, inventory, pools));
        // Starting a control plane creates the missing databases.
        ControlPlane.start(config).close();
        new TallyUpkeep(topology, pools).reset();
        try (Home home = change.openNextHome()) {
            refuseFor(Finding.errorsIn(StoredIds.raiseAll(config, home)));
        }
        Map<RosterEntry.ShardName, RosterEntry> known =
                new IdentityCheck(topology, inventory, List.of(), pools).entries();
        List<String> failures = Server.describe(
                new RosterUpdate(topology, inventory, known, pools).record(true).failures());
        if (!failures.isEmpty()) {
            throw ErrorCode.NO_BACKEND.error(String.join("; ", failures) + ". Run adopt again");
        }
        new Publication(change, pools).commit(() -> true);
    }

    private List<String> unusableSites(Inventory inventory) throws SQLException {
        List<String> found = new ArrayList<>();
        for (Server server : topology.primaries()) {
            try (Connection connection = pools.connect(server)) {
                if (Jdbc.isReadOnly(connection)) {
                    found.add(server.address() + " is read-only");
                }
            }
        }
        for (Shard shard : topology.locations().keySet()) {
            inventory
                    .twinOf(shard)
                    .ifPresent(twin -> found.add("shards " + shard + " and " + twin + " reach the same database"));
        }
        return found;
    }

    private List<String> missingTables() throws SQLException {
        List<String> found = new ArrayList<>();
        for (Keyspace keyspace : topology.vschema().keyspaces().values()) {
            Map<Shard, List<String>> tables = new HashMap<>();
            for (Shard shard : keyspace.shards()) {
                tables.put(shard, DatabaseAddress.of(topology, shard).tables(pools));
            }
            for (String table : new TreeSet<>(Lists.flatMap(tables.values(), List::stream))) {
                keyspace.shardsOf(table).stream()
                        .filter(shard -> !requireNonNull(tables.get(shard)).contains(table))
                        .forEach(shard -> found.add("table " + table + " is missing from shard " + shard + ", "
                                + DatabaseAddress.of(topology, shard)));
            }
        }
        return found;
    }

    private static void refuseFor(List<String> obstacles) {
        if (!obstacles.isEmpty()) {
            throw ErrorCode.ADOPTION_REFUSED.error(String.join("; ", obstacles));
        }
    }
}
