package io.shardgate.proxy.cluster.layout;

import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.config.Layout;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.config.Topology;
import io.shardgate.vschema.Shard;
import java.util.Map;

/** A version of the topology, as one proxy serves it. */
public record ServedTopology(StoredTopology stored, LocalView view) {
    public Config config() {
        return view.config(stored);
    }

    /** A file that only reaches the same primaries by other addresses is not outdated. */
    public boolean isFileOutdated() {
        Config file = view.file();
        Layout expected = stored.lastFile();
        for (Map.Entry<Shard, Topology.Location> served :
                config().topology().locations().entrySet()) {
            Topology.Location own = file.topology().locations().get(served.getKey());
            if (own != null && own.primary().equals(served.getValue().primary())) {
                expected = expected.withPrimaryOf(file.layout(), served.getKey());
            }
        }
        return !expected.equals(file.layout());
    }

    public Server home() {
        return view.home(stored);
    }
}
