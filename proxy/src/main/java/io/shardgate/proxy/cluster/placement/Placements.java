package io.shardgate.proxy.cluster.placement;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.cluster.ControlPlane;
import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.cluster.jdbc.Pause;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.config.Topology;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.TableName;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Records a topology's placement on its shards, and notices when another proxy records a different one. */
public final class Placements {
    private static final Logger LOG = LoggerFactory.getLogger(Placements.class);
    private static final Duration WATCH_INTERVAL = Duration.ofSeconds(1);

    private final Topology topology;
    private final ControlPools pools;
    private final Map<Shard, Placement> own = new HashMap<>();
    /** Shards whose placement is still to be written, as their server was down or read-only at the start. */
    private final Set<Shard> unrecorded = ConcurrentHashMap.newKeySet();
    /** Stored placements that differ from this proxy's, as another proxy has a newer or older vschema. */
    private final Map<Shard, Placement> foreign = new ConcurrentHashMap<>();

    private Placements(Topology topology, ControlPools pools) {
        this.topology = topology;
        this.pools = pools;
        topology.locations().keySet().forEach(shard -> own.put(shard, Placement.of(topology, shard)));
    }

    /**
     * Stores the topology's placements. Other proxies may insert by the old placements until they notice, so tables whose
     * placement changes are checked again after a pause. If any has rows by then, the old placements are restored.
     */
    static Placements claim(Topology topology, Inventory inventory, ControlPlane control) {
        Placements placements = new Placements(topology, control.pools());
        placements.own.forEach((shard, placement) -> {
            DatabaseAddress site = DatabaseAddress.of(topology, shard);
            if (inventory.unreachable().containsKey(site.server())
                    || (!placement.equals(inventory.recorded(site)) && !placements.write(site, placement))) {
                placements.unrecorded.add(shard);
            }
        });
        placements.confirm(inventory);
        for (Server server : topology.primaries()) {
            control.scheduler()
                    .repeat("placements on " + server.address(), WATCH_INTERVAL, () -> placements.watch(server));
        }
        return placements;
    }

    /** Never blocks. Throws if the table's stored placement differs from this proxy's vschema. */
    public void require(TableName table) {
        foreign.forEach((shard, recorded) -> {
            String expected = requireNonNull(own.get(shard)).of(table.name());
            if (shard.keyspace().equals(table.keyspace())
                    && !recorded.of(table.name()).equals(expected)) {
                throw ErrorCode.PLACED_OTHERWISE.error(table, shard, recorded.of(table.name()), expected);
            }
        });
    }

    private void confirm(Inventory inventory) {
        try {
            if (inventory.movesTables(pools)) {
                Pause.of(WATCH_INTERVAL.multipliedBy(2));
                inventory.requireNoneStranded(pools);
            }
        } catch (SQLException | SqlError e) {
            for (Shard shard : own.keySet()) {
                DatabaseAddress site = DatabaseAddress.of(topology, shard);
                Optional.ofNullable(inventory.recorded(site)).ifPresent(earlier -> write(site, earlier));
            }
            throw e instanceof SqlError refusal ? refusal : ErrorCode.NO_BACKEND.error(Jdbc.reason(e));
        }
    }

    private boolean write(DatabaseAddress site, Placement placement) {
        try (Connection connection = pools.connect(site.server())) {
            PlacementTable.write(connection, site.database(), placement);
            return true;
        } catch (SQLException e) {
            LOG.warn("Cannot record the placement of {}: {}", site, Jdbc.reason(e));
            return false;
        }
    }

    private void watch(Server server) {
        try (Connection connection = pools.connect(server)) {
            Map<String, Placement> records = PlacementTable.read(connection);
            for (Shard shard : topology.shardsOn(server)) {
                String database = topology.location(shard).database();
                Placement expected = requireNonNull(own.get(shard));
                Placement recorded = records.get(database);
                if (recorded == null && unrecorded.contains(shard)) {
                    PlacementTable.write(connection, database, expected);
                }
                unrecorded.remove(shard);
                if (recorded == null || recorded.tables().equals(expected.tables())) {
                    foreign.remove(shard);
                } else {
                    foreign.put(shard, recorded);
                }
            }
        } catch (SQLException e) {
            LOG.debug("Cannot read the placements on {}: {}", server.address(), Jdbc.reason(e));
        }
    }
}
