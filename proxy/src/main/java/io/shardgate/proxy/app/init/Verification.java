package io.shardgate.proxy.app.init;

import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.config.Topology;
import io.shardgate.proxy.support.time.Parallel;
import io.shardgate.routing.semantics.catalog.TableSchema;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.Table;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Compares checksums of each source table and its rows on the shards, which are read without the proxy. */
public record Verification(SourceDatabase source, Topology topology, Keyspace keyspace) {
    public record Outcome(String table, boolean same, String detail) {}

    /** Reports each table to the listener as soon as it has been compared. */
    public void run(Consumer<Outcome> listener) throws IOException {
        try (ControlPools sourcePool = SourceDatabase.longQueryPools();
                ControlPools pools = SourceDatabase.longQueryPools();
                Connection connection = sourcePool.connect(source.server())) {

            for (TableSchema table :
                    source.readTables(connection, keyspace.name()).values()) {
                if (!table.isView()) {
                    listener.accept(compare(connection, pools, table));
                }
            }
        } catch (SQLException e) {
            throw source.failure(e);
        }
    }

    private Outcome compare(Connection connection, ControlPools pools, TableSchema schema) throws SQLException {
        String name = schema.name().name();
        Table table = keyspace.tableOrUnlisted(name);
        List<Shard> shards = keyspace.shardsOf(table);
        CompletableFuture<List<Part>> reading =
                CompletableFuture.supplyAsync(() -> read(pools, shards, schema), Thread::startVirtualThread);
        Checksum expected = Checksum.of(connection, source.database(), schema);
        List<Part> parts = reading.join();
        List<String> problems = Lists.flatMap(parts, part -> Stream.ofNullable(part.failure()));
        if (problems.isEmpty()) {
            Checksum total = parts.stream().map(Part::checksum).reduce(Checksum.EMPTY, Checksum::plus);
            problems = table.kind() == Table.Kind.SHARDED
                    ? difference(expected, total, "the shards").toList()
                    : Lists.flatMap(
                            parts,
                            part -> difference(
                                    expected, part.checksum(), part.shard().toString()));
        }
        return new Outcome(
                name,
                problems.isEmpty(),
                problems.isEmpty()
                        ? expected.rows() + (expected.rows() == 1 ? " row" : " rows")
                        : String.join("; ", problems));
    }

    private record Part(
            Shard shard, Checksum checksum, @Nullable String failure) {}

    /** Reads the servers in parallel, and each server's shards one at a time. */
    private List<Part> read(ControlPools pools, List<Shard> shards, TableSchema table) {
        List<List<Part>> byServer = Parallel.map(
                topology.primaries(),
                server -> topology.shardsOn(server).stream()
                        .filter(shards::contains)
                        .map(shard -> read(pools, shard, table))
                        .toList());
        return Lists.flatMap(byServer, List::stream);
    }

    private Part read(ControlPools pools, Shard shard, TableSchema table) {
        Topology.Location location = topology.location(shard);
        try (Connection connection = pools.connect(location.primary())) {
            return new Part(shard, Checksum.of(connection, location.database(), table), null);
        } catch (SQLException e) {
            return new Part(shard, Checksum.EMPTY, shard + ": " + Jdbc.reason(e));
        }
    }

    private static Stream<String> difference(Checksum expected, Checksum found, String where) {
        if (expected.rows() != found.rows()) {
            return Stream.of("%d rows in the source, %d on %s".formatted(expected.rows(), found.rows(), where));
        }
        return expected.equals(found)
                ? Stream.empty()
                : Stream.of(
                        "%d rows in the source and on %s, but their values differ".formatted(expected.rows(), where));
    }
}
