package io.shardgate.proxy.cluster.placement;

import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.cluster.jdbc.Finding;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.cluster.layout.TopologyChange;
import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.config.Topology;
import io.shardgate.proxy.support.time.Parallel;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.Shard;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** The part of {@code check} that looks for misplaced rows. It reads every row's sharding key, and writes nothing. */
public final class PlacementCheck {
    private PlacementCheck() {}

    public static List<Finding> run(TopologyChange change) {
        Config config = change.checkedConfig();
        Topology topology = config.topology();
        try (ControlPools pools = new ControlPools(config.control())) {
            Inventory inventory = new Inventory(config, change.inForce(), pools);
            List<String> errors = new ArrayList<>(inventory.conflicts());
            try {
                inventory.requireNoneStranded();
                IdentityCheck identities = new IdentityCheck(topology, inventory, List.of(), pools);
                identities.refusals().values().forEach(refusal -> errors.add(String.valueOf(refusal.getMessage())));
            } catch (SqlError refusal) {
                errors.add(String.valueOf(refusal.getMessage()));
            }
            // An earlier part of check has reported the servers that are down.
            errors.addAll(misplacedRows(topology, inventory, pools));
            return errors.isEmpty() && inventory.unreachable().isEmpty()
                    ? List.of(Finding.ok("no shard holds a misplaced row"))
                    : Lists.map(errors, Finding::error);
        }
    }

    /** Skips the servers that are down. */
    static List<String> misplacedRows(Topology topology, Inventory inventory, ControlPools pools) {
        MisplacedRows rows = new MisplacedRows(topology, pools);
        List<Server> reachable = Lists.filter(topology.primaries(), inventory.identities()::containsKey);
        List<List<String>> byServer = Parallel.map(
                reachable, server -> Lists.flatMap(topology.shardsOn(server), shard -> inspect(rows, shard).stream()));
        return Lists.flatMap(byServer, List::stream);
    }

    private static List<String> inspect(MisplacedRows rows, Shard shard) {
        try {
            return rows.describe(shard, MisplacedRows.ALL);
        } catch (SQLException e) {
            return List.of("the rows of shard " + shard + " can't be read: " + Jdbc.reason(e));
        }
    }
}
