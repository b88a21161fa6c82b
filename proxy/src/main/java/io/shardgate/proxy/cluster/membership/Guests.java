package io.shardgate.proxy.cluster.membership;

import static io.shardgate.proxy.cluster.sidecar.SidecarSchema.GUESTS;

import io.shardgate.proxy.cluster.home.Home;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.cluster.schema.ShardDatabases;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.config.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Proxies that started while they could not join. A guest leaves a row on each primary before it uses that server. A
 * member that finds the row enrols the guest on the home, where it is expelled unless it renews its lease.
 */
final class Guests {

    private final Home home;
    private final Set<Server> registered = ConcurrentHashMap.newKeySet();

    Guests(Home home) {
        this.home = home;
    }

    boolean isRegistered(Server server) {
        return registered.contains(server);
    }

    /** Does nothing yet on a server that is read-only, or that no proxy has used. */
    void register(Connection connection, Server server, Member self) throws SQLException {
        if (!Jdbc.isReadOnly(connection) && ShardDatabases.exists(connection, Topology.OWN_DATABASE)) {
            GUESTS.write(
                    connection,
                    "INSERT IGNORE INTO " + GUESTS + " VALUES (?, ?, ?, ?)",
                    List.of(Long.toString(home.cluster()), Long.toString(self.id()), self.name(), server.user()));
            registered.add(server);
        }
    }

    /** Moves the rows of a primary's guests to the home, and returns whether there were any. */
    boolean enrol(Connection primary) throws SQLException {
        String cluster = Long.toString(home.cluster());
        List<Member> found = GUESTS.read(
                primary,
                "SELECT id, name, account FROM " + GUESTS + " WHERE cluster_id = ?",
                List.of(cluster),
                row -> Member.unreported(row.getLong(1), row.getString(2), List.of(row.getString(3))));
        for (Member guest : found) {
            try (Connection connection = home.connect()) {
                new MemberTable(connection, home.cluster()).enrol(guest);
            }
            GUESTS.write(
                    primary,
                    "DELETE FROM " + GUESTS + " WHERE cluster_id = ? AND id = ?",
                    List.of(cluster, Long.toString(guest.id())));
        }
        return !found.isEmpty();
    }
}
