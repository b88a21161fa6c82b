package io.shardgate.proxy.cluster.layout;

import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.config.Server;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Compares one server's copy of the topology with the version that this proxy serves. A newer copy tells of a home that
 * has moved. An older copy is on a server that was down, or that has lost commits, and is brought up to date.
 */
public final class TopologyWatch {
    private static final Logger LOG = LoggerFactory.getLogger(TopologyWatch.class);

    private final ControlPools validated;
    private final ControlPools unchecked;

    /** @param unchecked for reading while {@code validated} refuses, as a fenced proxy must still find a new home */
    public TopologyWatch(ControlPools validated, ControlPools unchecked) {
        this.validated = validated;
        this.unchecked = unchecked;
    }

    /** Returns the server's copy if it is newer. {@code databases} is null for a server that must not be written to. */
    public Optional<StoredTopology> compare(Server server, StoredTopology served, @Nullable List<String> databases) {
        try (Connection connection = validated.connect(server)) {
            StoredTopology.Version found = TopologyTable.version(connection, served.cluster());
            if (databases != null && served.version().isAfter(found)) {
                TopologyTable.copy(connection, served, databases);
            }
            return found.isAfter(served.version())
                    ? TopologyTable.read(connection, served.cluster())
                    : Optional.empty();
        } catch (SQLException refused) {
            try (Connection connection = unchecked.connect(server)) {
                return TopologyTable.readNewer(connection, served);
            } catch (SQLException e) {
                LOG.debug("Cannot read the topology on {}: {}", server.address(), Jdbc.reason(e));
                return Optional.empty();
            }
        }
    }
}
