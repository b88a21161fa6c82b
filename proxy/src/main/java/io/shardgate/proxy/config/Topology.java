package io.shardgate.proxy.config;

import io.shardgate.vschema.Shard;
import io.shardgate.vschema.VSchema;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** The vschema, and where each of its shards is. */
public record Topology(VSchema vschema, Map<Shard, Location> locations) {
    /** The database for the proxy's own tables, on every primary. */
    public static final String OWN_DATABASE = "_shardgate";

    public Topology {
        locations = Collections.unmodifiableMap(new LinkedHashMap<>(locations));
    }

    public record Location(Server primary, String database, List<Server> replicas) {
        public Location {
            replicas = List.copyOf(replicas);
        }
    }

    public Location location(Shard shard) {
        return Objects.requireNonNull(locations.get(shard));
    }

    /** Each primary once, however many shards it holds. */
    public List<Server> primaries() {
        return locations.values().stream().map(Location::primary).distinct().toList();
    }

    public List<Shard> shardsOn(Server primary) {
        return locations.keySet().stream()
                .filter(shard -> location(shard).primary().equals(primary))
                .toList();
    }
}
