package io.shardgate.proxy.cluster.membership;

import io.shardgate.proxy.cluster.home.Home;
import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.config.Topology;
import io.shardgate.vschema.Shard;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The cluster's servers, and connections to them that pass no gate, so that a fenced proxy can join again. */
final class Servers implements AutoCloseable {
    private final Home home;
    private final ControlPools pools;
    private final Duration timeout;
    private volatile Topology topology;

    Servers(Home home, Topology topology, Config.Control settings) {
        this.home = home;
        this.topology = topology;
        pools = new ControlPools(settings);
        timeout = settings.connectTimeout();
    }

    void use(Topology newTopology) {
        topology = newTopology;
    }

    /** These connections must never begin a transaction or touch a shard's rows, as no fence kills them. */
    Connection connect(Server server) throws SQLException {
        pools.orphans(server).clear();
        return pools.connectUnpooled(server, timeout);
    }

    /** With the home's. */
    List<Server> primaries() {
        return Stream.concat(Stream.of(home.primary()), topology.primaries().stream())
                .distinct()
                .toList();
    }

    List<Server> primariesOf(Predicate<Shard> shards) {
        return topology.locations().entrySet().stream()
                .filter(shard -> shards.test(shard.getKey()))
                .map(shard -> shard.getValue().primary())
                .distinct()
                .toList();
    }

    List<Server> replicas() {
        List<Server> primaries = primaries();
        return topology.servers().stream()
                .filter(server -> !primaries.contains(server))
                .toList();
    }

    List<String> databasesOn(Server server) {
        return topology.locations().values().stream()
                .filter(location ->
                        location.primary().equals(server) || location.replicas().contains(server))
                .map(Topology.Location::database)
                .toList();
    }

    List<String> accounts() {
        return topology.servers().stream().map(Server::user).distinct().sorted().toList();
    }

    @Override
    public void close() {
        pools.close();
    }
}
