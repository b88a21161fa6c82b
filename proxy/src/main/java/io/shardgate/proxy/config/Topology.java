package io.shardgate.proxy.config;

import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.VSchema;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** The vschema, and the database and servers of each shard. */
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

    public Server primary(Shard shard) {
        return location(shard).primary();
    }

    public String database(Shard shard) {
        return location(shard).database();
    }

    /** For a keyspace that is known to exist. */
    public Keyspace keyspace(String name) {
        return vschema.keyspace(name).orElseThrow();
    }

    /** Whether these shards' databases have the same names in both topologies. */
    public boolean hasDatabasesOf(Topology other, Collection<Shard> shards) {
        return shards.stream().allMatch(shard -> database(shard).equals(other.database(shard)));
    }

    /** Each primary once, however many shards it holds. */
    public List<Server> primaries() {
        return locations.values().stream().map(Location::primary).distinct().toList();
    }

    /** Each primary and replica once. */
    public List<Server> servers() {
        return locations.values().stream()
                .flatMap(location -> Stream.concat(Stream.of(location.primary()), location.replicas().stream()))
                .distinct()
                .toList();
    }

    /** Reuses the running vschema if only servers differ, so that the plans that refer to it stay valid. */
    Topology following(Topology running) {
        if (!vschema.isSameAs(running.vschema) || !hasDatabasesOf(running, locations.keySet())) {
            return this;
        }
        // Overwriting keeps the running instances as keys, which lookups from plans match fastest.
        Map<Shard, Location> moved = new LinkedHashMap<>(running.locations);
        moved.putAll(locations);
        return new Topology(running.vschema, moved);
    }

    public List<String> databasesOn(Server primary) {
        return Lists.map(shardsOn(primary), this::database);
    }

    public List<Shard> shardsOn(Server primary) {
        return Lists.filter(locations.keySet(), shard -> primary(shard).equals(primary));
    }
}
