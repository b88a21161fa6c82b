package io.shardgate.proxy.cluster.xa;

import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.cluster.jdbc.Pause;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.config.Topology;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.MysqlErrors;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.Shard;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps the tallies small, and handles two shards whose tallies stay unequal, as after lost commits. */
public final class TallyUpkeep {
    private static final Logger LOG = LoggerFactory.getLogger(TallyUpkeep.class);

    private static final int MOST_ATTEMPTS = 150;

    private final Topology topology;
    private final ControlPools pools;
    private final ShardKeys keys;

    public TallyUpkeep(Topology topology, ControlPools pools) {
        this.topology = topology;
        this.pools = pools;
        keys = new ShardKeys(topology);
    }

    /** Each proxy that has ever committed has rows of its own, which every reader would have to scan. */
    public void foldDeparted(List<Long> present) {
        for (Server server : topology.primaries()) {
            try (Connection connection = pools.connect(server)) {
                Tallies.fold(connection, Lists.map(topology.shardsOn(server), keys::of), present);
            } catch (SQLException e) {
                LOG.debug("Cannot fold the tallies on {}: {}", server.address(), Jdbc.reason(e));
            }
        }
    }

    /**
     * For a reader that keeps finding the tallies of two shards unequal. If one has none at all, it has moved to a new
     * server without the sidecar database, and gets the other's.
     *
     * @throws SqlError if one of them has lost commits
     */
    public void explain(Shard some, Shard other) {
        try {
            if (!makeEqual(some, other, false)) {
                throw ErrorCode.TALLIES_DIFFER.error(some, other);
            }
        } catch (SQLException busyOrDown) {
            LOG.debug("Cannot compare the tallies of {} and {}: {}", some, other, Jdbc.reason(busyOrDown));
        }
    }

    /** Accepts the shards as they are, whatever commits some of them have lost. */
    public void reset() throws SQLException {
        List<Shard> shards = List.copyOf(topology.locations().keySet());
        for (int index = 0; index < shards.size(); index++) {
            for (Shard other : shards.subList(0, index)) {
                resetWhenIdle(shards.get(index), other);
            }
        }
    }

    private void resetWhenIdle(Shard some, Shard other) throws SQLException {
        for (int attempt = 1; ; attempt++) {
            try {
                makeEqual(some, other, true);
                return;
            } catch (SQLException e) {
                if (e.getErrorCode() != MysqlErrors.LOCK_NOT_FREE || attempt == MOST_ATTEMPTS) {
                    throw e;
                }
                Pause.of(Duration.ofMillis(attempt));
            }
        }
    }

    /** While both sides are locked, no commit between the shards is under way, so any difference is a lasting one. */
    private boolean makeEqual(Shard some, Shard other, boolean acceptLoss) throws SQLException {
        try (Connection toSome = pools.connect(topology.primary(some));
                Connection toOther = pools.connect(topology.primary(other))) {
            Map<Long, Long> ofSome = Tallies.lock(toSome, keys.of(some), keys.of(other));
            Map<Long, Long> ofOther = Tallies.lock(toOther, keys.of(other), keys.of(some));
            Map<Long, Long> differences = new HashMap<>(ofSome);
            ofOther.forEach((table, tally) -> differences.merge(table, tally, (one, two) -> one ^ two));
            differences.values().removeIf(difference -> difference == 0);
            if (differences.isEmpty()) {
                return true;
            }
            if (!acceptLoss && !ofSome.isEmpty() && !ofOther.isEmpty()) {
                return false;
            }
            // The other side's locks must have lasted through both readings.
            toOther.rollback();
            Tallies.correct(toSome, keys.of(some), keys.of(other), differences);
            return true;
        }
    }
}
