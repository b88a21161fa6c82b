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
    /** Those whose server was down or read-only at the start. */
    private final Set<Shard> unrecorded = ConcurrentHashMap.newKeySet();
    /** The records that differ from this proxy's. */
    private final Map<Shard, Placement> foreign = new ConcurrentHashMap<>();

    private Placements(Topology topology, ControlPools pools) {
        this.topology = topology;
        this.pools = pools;
        topology.locations().keySet().forEach(shard -> own.put(shard, Placement.of(topology, shard)));
    }

    /**
     * For a topology that the survey has passed. Other proxies may write by the old records until they see the new
     * ones, so the tables that move are inspected once more after that, and the old records return if they have rows by
     * then.
     */
    static Placements claim(Topology topology, Survey survey, ControlPlane control) {
        Placements placements = new Placements(topology, control.pools());
        placements.own.forEach((shard, placement) -> {
            DatabaseAddress site = DatabaseAddress.of(topology, shard);
            if (survey.unreachable().containsKey(site.server())
                    || (!placement.equals(survey.recorded(site)) && !placements.write(site, placement))) {
                placements.unrecorded.add(shard);
            }
        });
        placements.confirm(survey);
        for (Server server : topology.primaries()) {
            control.scheduler()
                    .repeat("placements on " + server.address(), WATCH_INTERVAL, () -> placements.watch(server));
        }
        return placements;
    }

    /** Never blocks. Throws if the shards hold the table by another rule than this proxy's. */
    public void require(TableName table) {
        foreign.forEach((shard, recorded) -> {
            String expected = requireNonNull(own.get(shard)).of(table.name());
            if (shard.keyspace().equals(table.keyspace())
                    && !recorded.of(table.name()).equals(expected)) {
                throw ErrorCode.PLACED_OTHERWISE.error(table, shard, recorded.of(table.name()), expected);
            }
        });
    }

    private void confirm(Survey survey) {
        try {
            if (survey.movesTables(pools)) {
                Pause.of(WATCH_INTERVAL.multipliedBy(2));
                survey.requireNoneStranded(pools);
            }
        } catch (SQLException | SqlError e) {
            for (Shard shard : own.keySet()) {
                DatabaseAddress site = DatabaseAddress.of(topology, shard);
                Optional.ofNullable(survey.recorded(site)).ifPresent(earlier -> write(site, earlier));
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
