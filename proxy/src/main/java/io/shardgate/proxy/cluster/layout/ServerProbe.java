package io.shardgate.proxy.cluster.layout;

import static java.util.stream.Collectors.toMap;

import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.config.Address;
import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.support.time.Parallel;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Queries many servers at once, and remembers who answered. A server that has failed is not asked again. */
final class ServerProbe implements AutoCloseable {
    /** A copy of a server's files may keep the server's uuid, but not its place. */
    private static final String IDENTITY =
            "SELECT CONCAT_WS(' ', @@server_uuid, @@hostname, @@port, HEX(@@datadir)), @@read_only OR @@innodb_read_only";

    private static final String RECEIVING = """
            SELECT 1 FROM performance_schema.replication_connection_status
            WHERE SERVICE_STATE <> 'OFF' AND CHANNEL_NAME NOT LIKE 'group_replication%'""";

    private final ControlPools pools;
    private final Map<Address, Answer> answers = new ConcurrentHashMap<>();
    private final Map<Address, String> failures = new ConcurrentHashMap<>();

    private record Answer(String identity, boolean readOnly) {}

    interface Query<T> {
        T run(Server server, Connection connection) throws SQLException;
    }

    ServerProbe(Config.Control settings) {
        pools = new ControlPools(settings);
    }

    /** The results of the servers that answered, in the order of the servers. */
    <T> List<T> ask(Collection<Server> servers, Query<T> query) {
        List<Server> untried = servers.stream()
                .distinct()
                .filter(server -> !failures.containsKey(server.address()))
                .toList();
        return Parallel.map(untried, server -> ask(server, query)).stream()
                .flatMap(Optional::stream)
                .toList();
    }

    boolean answers(Server server) {
        return answers.containsKey(server.address());
    }

    boolean isWritable(Server server) {
        Answer answer = answers.get(server.address());
        return answer != null && !answer.readOnly();
    }

    /** Whether the server receives from a source, or is trying to. False if it doesn't tell. */
    boolean isReplicating(Server server) {
        try (Connection connection = pools.connect(server)) {
            return !Jdbc.firstColumn(connection, RECEIVING).isEmpty();
        } catch (SQLException denied) {
            return false;
        }
    }

    /** With the reason for each. */
    Map<Address, String> unwritable() {
        Map<Address, String> found = new HashMap<>(failures);
        answers.forEach((address, answer) -> {
            if (answer.readOnly()) {
                found.put(address, "it is read-only");
            }
        });
        return found;
    }

    Set<Address> failed() {
        return Set.copyOf(failures.keySet());
    }

    Map<Address, String> identities() {
        return answers.entrySet().stream()
                .collect(toMap(Map.Entry::getKey, answer -> answer.getValue().identity()));
    }

    @Override
    public void close() {
        pools.close();
    }

    private <T> Optional<T> ask(Server server, Query<T> query) {
        try (Connection connection = pools.connect(server)) {
            if (!answers(server)) {
                answers.put(
                        server.address(),
                        Jdbc.query(
                                        connection,
                                        IDENTITY,
                                        List.of(),
                                        row -> new Answer(row.getString(1), row.getBoolean(2)))
                                .getFirst());
            }
            return Optional.of(query.run(server, connection));
        } catch (SQLException e) {
            answers.remove(server.address());
            failures.put(server.address(), Jdbc.reason(e));
            return Optional.empty();
        }
    }
}
