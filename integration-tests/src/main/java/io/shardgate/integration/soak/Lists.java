package io.shardgate.integration.soak;

import io.shardgate.integration.history.Append;
import io.shardgate.integration.history.Checker;
import io.shardgate.integration.history.Read;
import io.shardgate.integration.history.Violation;
import io.shardgate.integration.rig.Endpoint;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

/**
 * Lists on all shards, to which transactions append their ids, and the history of those appends and of the reads.
 * Only a few lists are in use at a time, so that reads meet commits and the lists stay short.
 */
final class Lists {
    private static final int IN_USE = 8;
    private static final int SCRATCH_PER_CLIENT = 4;
    private static final Duration TIME_IN_USE = Duration.ofSeconds(5);

    private final long start = System.nanoTime();
    private final long groups;
    private final AtomicLong lastId = new AtomicLong();
    private final Queue<Append> appends = new ConcurrentLinkedQueue<>();
    private final Queue<Read> reads = new ConcurrentLinkedQueue<>();

    Lists(Endpoint proxy, int clients, Duration length) {
        groups = length.dividedBy(TIME_IN_USE) + 1;
        proxy.execute(
                Stage.KEYSPACE,
                "CREATE TABLE aliases (alias BIGINT PRIMARY KEY, ksid VARBINARY(8) NOT NULL)",
                """
                CREATE TABLE list (id BIGINT PRIMARY KEY, alias BIGINT NOT NULL UNIQUE, peer BIGINT NOT NULL UNIQUE,
                  items MEDIUMTEXT NOT NULL)""",
                LongStream.range(0, groups * IN_USE + (long) clients * SCRATCH_PER_CLIENT)
                        .mapToObj(id -> "(%d, %d, %d, '')".formatted(id, alias(id), peer(id)))
                        .collect(Collectors.joining(", ", "INSERT INTO list VALUES ", "")));
    }

    /** A list's column with a lookup vindex has this value or its negative. */
    static long alias(long list) {
        return list + 1;
    }

    /** A list's column without a vindex, which refers to another list. */
    static long peer(long list) {
        return list ^ 1;
    }

    List<Task> appendTasks() {
        return List.of(
                new Task("append to one list", 120, session -> appendInOneStatement(session, 1)),
                new Task("append to several lists in one statement", 60, session -> appendInOneStatement(session, 2)),
                new Task("append to several lists in a transaction", 100, this::appendInTransaction));
    }

    /** In random order. */
    List<Long> inUse(Random random) {
        long first = now() / TIME_IN_USE.toNanos() % groups * IN_USE;
        List<Long> lists =
                LongStream.range(first, first + IN_USE).boxed().collect(Collectors.toCollection(ArrayList::new));
        Collections.shuffle(lists, random);
        return lists;
    }

    /** One of the rows that only this client writes, and that are no part of the history. */
    long scratch(Session session) {
        return groups * IN_USE
                + (long) session.number() * SCRATCH_PER_CLIENT
                + session.random().nextInt(SCRATCH_PER_CLIENT);
    }

    boolean isScratch(long list) {
        return list >= groups * IN_USE;
    }

    long newId() {
        return lastId.incrementAndGet();
    }

    /** The history's clock, in nanoseconds. */
    long now() {
        return System.nanoTime() - start;
    }

    void record(Read read) {
        reads.add(read);
    }

    /** Reads the shards directly, and judges the history by them. */
    List<Violation> audit(List<Stage.Database> shards) {
        Map<Long, String> stored = new HashMap<>();
        for (Stage.Database shard : shards) {
            for (String row : shard.server().column(shard.name(), "SELECT CONCAT(id, ':', items) FROM list")) {
                String[] idAndItems = row.split(":", 2);
                stored.put(Long.valueOf(idAndItems[0]), idAndItems[1]);
            }
        }
        stored.keySet().removeIf(this::isScratch);
        return Checker.check(appends, reads, stored);
    }

    private void appendInOneStatement(Session session, int count) throws SQLException {
        long id = newId();
        List<Long> lists = inUse(session.random()).subList(0, count);
        commit(session, id, lists, update(id, lists, session.random()));
    }

    private void appendInTransaction(Session session) throws SQLException {
        long id = newId();
        List<Long> lists =
                inUse(session.random()).subList(0, 2 + session.random().nextInt(2));
        session.begin(session.random().nextBoolean() ? "READ COMMITTED" : "REPEATABLE READ", "BEGIN");
        for (long list : new TreeSet<>(lists)) {
            session.run(update(id, List.of(list), session.random()));
        }
        commit(session, id, lists, "COMMIT");
    }

    /** Some appends also move their lists' entries in the lookup table. */
    private static String update(long id, List<Long> lists, Random random) {
        return "UPDATE list SET items = CONCAT(items, '%d ')%s WHERE id IN (%s)"
                .formatted(
                        id,
                        random.nextInt(5) == 0 ? ", alias = -alias" : "",
                        lists.stream().map(String::valueOf).collect(Collectors.joining(", ")));
    }

    private void commit(Session session, long id, List<Long> lists, String sql) throws SQLException {
        Append.Outcome outcome = Append.Outcome.ACKNOWLEDGED;
        long sent = now();
        try {
            session.run(sql);
        } catch (SQLException e) {
            boolean unknown =
                    sql.equals("COMMIT") ? Session.leavesOutcomeUnknown(e) : Session.leavesAutocommitUnknown(e);
            outcome = unknown ? Append.Outcome.UNKNOWN : Append.Outcome.REFUSED;
            throw e;
        } finally {
            appends.add(new Append(id, Set.copyOf(lists), session.proxyRun(), sent, now(), outcome));
        }
    }
}
