package io.shardgate.proxy.cluster.membership;

import static io.shardgate.proxy.cluster.sidecar.SidecarSchema.CLUSTER_VERSIONS;
import static io.shardgate.proxy.cluster.sidecar.SidecarSchema.MEMBERS;

import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.cluster.schema.ShardDatabases;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The rows of a cluster's members, and its version. A member's row is only ever written in autocommit, so a proxy that
 * freezes holds no lock that would keep the others from expelling it.
 */
public final class MemberTable {

    private static final String PRESENCE_LOCK = "_shardgate.member.";
    private static final String READ = """
            SELECT id, name, accounts, m.version, holds, honoured, renewed, expelled,
              NOT IS_FREE_LOCK(CONCAT('%s', id)), v.version
            FROM %s m LEFT JOIN %s v USING (cluster_id) WHERE cluster_id = ? ORDER BY id""".formatted(PRESENCE_LOCK, MEMBERS, CLUSTER_VERSIONS);
    /** The version is at least the time in microseconds, so a home that has lost commits repeats no version. */
    private static final String RAISE = """
            INSERT INTO %s VALUES (?, TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6)))
            ON DUPLICATE KEY UPDATE version = GREATEST(version + 1, TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6)))""".formatted(CLUSTER_VERSIONS);

    private static final String OF_MEMBER = " WHERE cluster_id = ? AND id = ?";

    private final Connection connection;
    private final String cluster;

    public MemberTable(Connection connection, long cluster) {
        this.connection = connection;
        this.cluster = Long.toString(cluster);
    }

    public List<Member> members() throws SQLException {
        return read().members();
    }

    View read() throws SQLException {
        List<Map.Entry<Member, Long>> rows =
                MEMBERS.read(connection, READ, List.of(cluster), row -> Map.entry(member(row), row.getLong(10)));
        return rows.isEmpty()
                ? View.NONE
                : new View(
                        rows.getFirst().getValue(),
                        rows.stream().map(Map.Entry::getKey).toList());
    }

    /** Adds the member unless it is listed. */
    void enrol(Member member) throws SQLException {
        ShardDatabases.createSidecar(connection);
        CLUSTER_VERSIONS.migrate(connection);
        MEMBERS.write(
                connection,
                "INSERT IGNORE INTO " + MEMBERS + " VALUES (?, ?, ?, ?, 0, '', '', UTC_TIMESTAMP(6), FALSE)",
                List.of(cluster, Long.toString(member.id()), member.name(), encode(member.accounts().stream())));
    }

    /** MySQL frees this lock when the connection ends, which tells the others that the process has probably died. */
    void showPresence(long id) throws SQLException {
        Jdbc.execute(connection, "DO GET_LOCK('" + PRESENCE_LOCK + id + "', 0)");
    }

    void renew(long id, List<String> accounts, Member.Report report) throws SQLException {
        String holds = report.holds().entrySet().stream()
                .map(hold -> encode(Stream.concat(
                        Stream.of(hold.getKey(), hold.getValue().kind()), hold.getValue().names().stream())))
                .collect(Collectors.joining("\n"));
        MEMBERS.write(
                connection,
                "UPDATE " + MEMBERS
                        + " SET accounts = ?, version = ?, holds = ?, honoured = ?, renewed = UTC_TIMESTAMP(6)"
                        + OF_MEMBER + " AND NOT expelled",
                List.of(
                        encode(accounts.stream()),
                        Long.toString(report.version()),
                        holds,
                        encode(report.honoured().stream()),
                        cluster,
                        Long.toString(id)));
    }

    void expel(long id) throws SQLException {
        MEMBERS.write(
                connection,
                "UPDATE " + MEMBERS + " SET expelled = TRUE" + OF_MEMBER,
                List.of(cluster, Long.toString(id)));
    }

    void remove(long id) throws SQLException {
        MEMBERS.write(connection, "DELETE FROM " + MEMBERS + OF_MEMBER, List.of(cluster, Long.toString(id)));
    }

    /** Raises the version, and returns one that is at least as high. */
    long raiseVersion() throws SQLException {
        CLUSTER_VERSIONS.write(connection, RAISE, List.of(cluster));
        return Long.parseLong(Jdbc.firstColumn(
                        connection, "SELECT version FROM " + CLUSTER_VERSIONS + " WHERE cluster_id = ?", cluster)
                .getFirst());
    }

    private static Member member(ResultSet row) throws SQLException {
        Map<Long, Hold> holds = row.getString(5)
                .lines()
                .map(MemberTable::decode)
                .collect(Collectors.toMap(
                        words -> Long.valueOf(words.getFirst()),
                        words -> new Hold(words.get(1), words.subList(2, words.size()))));
        Set<Long> honoured =
                decode(row.getString(6)).stream().map(Long::valueOf).collect(Collectors.toSet());
        return new Member(
                row.getLong(1),
                row.getString(2),
                decode(row.getString(3)),
                new Member.Report(row.getLong(4), holds, honoured),
                row.getString(7),
                row.getBoolean(8),
                row.getBoolean(9));
    }

    private static String encode(Stream<?> words) {
        return words.map(word -> URLEncoder.encode(word.toString(), StandardCharsets.UTF_8))
                .collect(Collectors.joining(" "));
    }

    private static List<String> decode(String line) {
        return line.isEmpty()
                ? List.of()
                : Stream.of(line.split(" ", -1))
                        .map(word -> URLDecoder.decode(word, StandardCharsets.UTF_8))
                        .toList();
    }
}
