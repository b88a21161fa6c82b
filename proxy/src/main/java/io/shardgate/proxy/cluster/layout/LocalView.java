package io.shardgate.proxy.cluster.layout;

import io.shardgate.proxy.config.Address;
import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.config.Topology;
import io.shardgate.vschema.Shard;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * How one proxy reaches the servers of a stored topology: with its file's logins, and by its file's addresses where
 * those lead to the same servers.
 *
 * @param avoided addresses of the file that did not answer, while the stored address of the same server did
 * @param awaited new primaries of the file that can't be published until they answer and pass vetting
 */
public record LocalView(Config file, Set<Address> avoided, Map<Shard, Server> awaited) {
    /** The file's settings with the stored topology. */
    public Config config(StoredTopology stored) {
        Topology topology = file.topologyOf(stored.layout());
        Map<Shard, Topology.Location> locations = new LinkedHashMap<>(topology.locations());
        locations.replaceAll((shard, location) -> {
            Topology.Location own = file.topology().locations().get(shard);
            Server primary = own != null && reaches(own.primary(), location.primary(), stored)
                    ? own.primary()
                    : localName(location.primary(), stored);
            return new Topology.Location(
                    awaited.getOrDefault(shard, primary), location.database(), location.replicas());
        });
        return file.with(new Topology(topology.vschema(), locations));
    }

    public Server home(StoredTopology stored) {
        return localName(file.logins().server(stored.home()), stored);
    }

    public LocalView withoutAwaited() {
        return new LocalView(file, avoided, Map.of());
    }

    private Server localName(Server server, StoredTopology stored) {
        List<Server> names = file.topology().primaries().stream()
                .filter(own -> reaches(own, server, stored))
                .toList();
        return names.isEmpty() || names.contains(server) ? server : names.getFirst();
    }

    private boolean reaches(Server own, Server server, StoredTopology stored) {
        return !avoided.contains(own.address()) && stored.isSameServer(own.address(), server.address());
    }
}
