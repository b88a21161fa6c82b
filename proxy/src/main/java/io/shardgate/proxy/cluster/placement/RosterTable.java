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

/** The table on each primary that keeps the {@link Roster} of its databases. docs/operations.md has the format. */
final class RosterTable {
    /** A proxy that was paused must not undo what another has recorded since. The tenure is assigned last. */
    private static final String UNLESS_OUTDATED = Stream.of(
                    "holder_database", "server_uuid", "server_home", "address", "newest_table", "tenure")
            .map(column -> "%s = IF(fresh.tenure >= %s.tenure, fresh.%1$s, %2$s.%1$s)".formatted(column, ROSTERS))
            .collect(joining(
                    ", ",
                    " AS fresh ON DUPLICATE KEY UPDATE own = fresh.own, sighting = GREATEST(fresh.sighting, " + ROSTERS
                            + ".sighting), ",
                    ""));

    private RosterTable() {}

    private record Line(String database, boolean own, Holder holder) {}

    /** By database. */
    static Map<String, Roster> read(Connection connection) throws SQLException {
        return ROSTERS.read(connection, "SELECT * FROM " + ROSTERS, List.of(), RosterTable::line).stream()
                .collect(Collectors.groupingBy(
                        Line::database, Collectors.collectingAndThen(Collectors.toList(), RosterTable::roster)));
    }

    /** Adds to a database's roster, after taking out the entries that are void. */
    static void write(
            Connection connection,
            String database,
            Holder.Seat own,
            Collection<Holder> holders,
            Collection<Holder.Seat> voided)
            throws SQLException {
        List<String> values = holders.stream()
                .flatMap(holder -> Stream.<Object>of(
                        database,
                        holder.seat().keyspace(),
                        holder.seat().range(),
                        holder.seat().equals(own) ? 1 : 0,
                        holder.database(),
                        holder.instance().uuid(),
                        holder.instance().home(),
                        holder.address(),
                        holder.tenure(),
                        holder.sighting(),
                        holder.newestTable()))
                .map(String::valueOf)
                .toList();
        String rows = String.join(", ", Collections.nCopies(holders.size(), "(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"));
        for (Holder.Seat seat : voided) {
            ROSTERS.write(
                    connection,
                    "DELETE FROM " + ROSTERS + " WHERE shard_database = ? AND keyspace_name = ? AND shard_range = ?",
                    List.of(database, seat.keyspace(), seat.range()));
        }
        ROSTERS.write(connection, "INSERT INTO " + ROSTERS + " VALUES " + rows + UNLESS_OUTDATED, values);
    }

    private static Line line(ResultSet row) throws SQLException {
        return new Line(
                text(row, "shard_database"),
                row.getBoolean("own"),
                new Holder(
                        new Holder.Seat(text(row, "keyspace_name"), text(row, "shard_range")),
                        row.getString("holder_database"),
                        new Instance(row.getString("server_uuid"), row.getString("server_home")),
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
                lines.stream().filter(Line::own).map(Line::holder).findFirst().orElse(null),
                lines.stream().map(Line::holder).toList());
    }
}
