package io.shardgate.proxy.cluster.placement;

import static io.shardgate.proxy.cluster.sidecar.SidecarSchema.ROSTERS;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One database's copy of the list of all shards in its deployment. Each shard is checked against the other shards' copies.
 * The stored columns {@code tenure} and {@code sighting} hold the epoch and the revision.
 *
 * @param own the database's entry about itself
 */
record Roster(@Nullable RosterEntry own, List<RosterEntry> entries) {
    static final Roster EMPTY = new Roster(null, List.of());

    /** Keeps a paused proxy from overwriting a newer epoch. MySQL assigns in order, so the epoch's column comes last. */
    private static final String UNLESS_OUTDATED = Stream.of(
                    "holder_database", "server_uuid", "server_home", "address", "newest_table", "tenure")
            .map(column -> "%s = IF(fresh.tenure >= %s.tenure, fresh.%1$s, %2$s.%1$s)".formatted(column, ROSTERS))
            .collect(joining(
                    ", ",
                    " AS fresh ON DUPLICATE KEY UPDATE own = fresh.own, sighting = GREATEST(fresh.sighting, " + ROSTERS
                            + ".sighting), ",
                    ""));

    private record Line(String database, boolean own, RosterEntry entry) {}

    /** Keyed by database name. */
    static Map<String, Roster> read(Connection connection) throws SQLException {
        return ROSTERS.read(connection, "SELECT * FROM " + ROSTERS, List.of(), Roster::line).stream()
                .collect(Collectors.groupingBy(
                        Line::database, Collectors.collectingAndThen(Collectors.toList(), Roster::roster)));
    }

    /** Deletes the obsolete entries from a database's roster, then adds or updates the given entries. */
    static void write(
            Connection connection,
            String database,
            RosterEntry.ShardName own,
            Collection<RosterEntry> entries,
            Collection<RosterEntry.ShardName> obsolete)
            throws SQLException {
        List<String> values = entries.stream()
                .flatMap(entry -> Stream.<Object>of(
                        database,
                        entry.shardName().keyspace(),
                        entry.shardName().range(),
                        entry.shardName().equals(own) ? 1 : 0,
                        entry.database(),
                        entry.identity().uuid(),
                        entry.identity().home(),
                        entry.address(),
                        entry.epoch(),
                        entry.revision(),
                        entry.newestTable()))
                .map(String::valueOf)
                .toList();
        String rows = String.join(", ", Collections.nCopies(entries.size(), "(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"));
        for (RosterEntry.ShardName shardName : obsolete) {
            ROSTERS.write(
                    connection,
                    "DELETE FROM " + ROSTERS + " WHERE shard_database = ? AND keyspace_name = ? AND shard_range = ?",
                    List.of(database, shardName.keyspace(), shardName.range()));
        }
        ROSTERS.write(connection, "INSERT INTO " + ROSTERS + " VALUES " + rows + UNLESS_OUTDATED, values);
    }

    private static Line line(ResultSet row) throws SQLException {
        return new Line(
                text(row, "shard_database"),
                row.getBoolean("own"),
                new RosterEntry(
                        new RosterEntry.ShardName(text(row, "keyspace_name"), text(row, "shard_range")),
                        row.getString("holder_database"),
                        new ServerIdentity(row.getString("server_uuid"), row.getString("server_home")),
                        row.getString("address"),
                        row.getLong("tenure"),
                        row.getLong("sighting"),
                        row.getLong("newest_table")));
    }

    private static String text(ResultSet row, String column) throws SQLException {
        return new String(row.getBytes(column), UTF_8);
    }

    private static Roster roster(List<Line> lines) {
        return new Roster(
                lines.stream().filter(Line::own).map(Line::entry).findFirst().orElse(null),
                lines.stream().map(Line::entry).toList());
    }
}
