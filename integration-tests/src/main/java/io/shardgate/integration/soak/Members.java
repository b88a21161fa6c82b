package io.shardgate.integration.soak;

import static io.shardgate.integration.soak.Task.require;

import io.shardgate.integration.rig.Endpoint;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Members whose badges change, and are found through a lookup vindex. Each client changes members of its own. */
final class Members {
    private static final int PER_CLIENT = 50;

    private final int count;
    private final AtomicLong lastBadge;

    /** The badge that each member was last acknowledged to have. Absent after a change that failed. */
    private final Map<Long, Long> badges = new ConcurrentHashMap<>();

    Members(Endpoint proxy, int clients) {
        count = clients * PER_CLIENT;
        lastBadge = new AtomicLong(count);
        LongStream.range(0, count).forEach(id -> badges.put(id, id));
        proxy.execute(
                Stage.KEYSPACE,
                "CREATE TABLE badges (badge BIGINT PRIMARY KEY, ksid VARBINARY(8) NOT NULL)",
                "CREATE TABLE member (id BIGINT PRIMARY KEY, badge BIGINT NOT NULL UNIQUE)",
                IntStream.range(0, count)
                        .mapToObj(id -> "(%d, %<d)".formatted(id))
                        .collect(Collectors.joining(", ", "INSERT INTO member VALUES ", "")));
    }

    void changeBadge(Session session) throws SQLException {
        long id = ownMember(session);
        long badge = lastBadge.incrementAndGet();
        badges.remove(id);
        session.run((session.random().nextBoolean()
                        ? "UPDATE member SET badge = %2$d WHERE id = %1$d"
                        : "REPLACE INTO member VALUES (%d, %d)")
                .formatted(id, badge));
        badges.put(id, badge);
    }

    void readByBadge(Session session) throws SQLException {
        long id = ownMember(session);
        Long badge = badges.get(id);
        if (badge != null) {
            List<long[]> found = session.run("SELECT id FROM member WHERE badge = " + badge);
            require(found.size() == 1 && found.getFirst()[0] == id, "a lookup misses its member", id, badge);
        }
    }

    void compareWithLookup(Session session) throws SQLException {
        long[] counts = session.run(
                        "SELECT COUNT(*), COUNT(m.id) FROM badges b LEFT JOIN member m ON m.badge = b.badge")
                .getFirst();
        require(counts[0] == count && counts[1] == count, "the lookup is out of step", counts[0], counts[1]);
    }

    /** Reads the shards directly. Returns what is wrong. */
    List<String> audit(List<Stage.Database> shards) {
        Map<Long, Long> stored = new HashMap<>();
        Map<Long, Long> shardOfBadge = new HashMap<>();
        Map<Long, Long> shardByLookup = new HashMap<>();
        for (Stage.Database shard : shards) {
            for (long[] member : shard.rows("id, badge", "member")) {
                stored.put(member[0], member[1]);
                shardOfBadge.put(member[1], (long) shards.indexOf(shard));
            }
            shard.rows("badge, ASCII(ksid) * %d DIV 256".formatted(shards.size()), "badges")
                    .forEach(entry -> shardByLookup.put(entry[0], entry[1]));
        }
        List<String> wrong = new ArrayList<>();
        if (stored.size() != count || !stored.entrySet().containsAll(badges.entrySet())) {
            wrong.add("an acknowledged change of a badge is lost");
        }
        if (!shardOfBadge.equals(shardByLookup)) {
            wrong.add("the lookup table is out of step with the members");
        }
        return wrong;
    }

    private static long ownMember(Session session) {
        return (long) session.number() * PER_CLIENT + session.random().nextInt(PER_CLIENT);
    }
}
