package io.shardgate.integration.soak;

import static io.shardgate.integration.soak.Task.require;

import io.shardgate.integration.rig.Endpoint;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Transfers between accounts on all shards. The balances always add up, and the transfers on record explain them. */
final class Bank {
    private static final int ACCOUNTS = 1000;
    private static final int OPENING_BALANCE = 1000;
    private static final long TOTAL = (long) ACCOUNTS * OPENING_BALANCE;
    private static final int RECENT = 300;

    private final AtomicLong lastTransfer = new AtomicLong();
    private final AtomicLong lastShape = new AtomicLong();

    /** Whether each transfer committed. Absent while it is under way, and if its client was never told. */
    private final Map<Long, Boolean> outcomes = new ConcurrentHashMap<>();

    private final Map<Long, Integer> proxyRuns = new ConcurrentHashMap<>();

    Bank(Endpoint proxy) {
        proxy.execute(
                Stage.KEYSPACE,
                "CREATE TABLE account (id BIGINT PRIMARY KEY, balance BIGINT NOT NULL)",
                "CREATE TABLE transfer (id BIGINT PRIMARY KEY, source BIGINT, target BIGINT, amount BIGINT)",
                IntStream.range(0, ACCOUNTS)
                        .mapToObj(id -> "(%d, %d)".formatted(id, OPENING_BALANCE))
                        .collect(Collectors.joining(", ", "INSERT INTO account VALUES ", "")));
    }

    void transfer(Session session) throws SQLException {
        long id = beginTransfer(session);
        outcomes.remove(id);
        try {
            session.run("COMMIT");
            outcomes.put(id, true);
        } catch (SQLException e) {
            if (!Session.leavesOutcomeUnknown(e)) {
                outcomes.put(id, false);
            }
            throw e;
        }
    }

    void leaveInTransaction(Session session) throws SQLException {
        beginTransfer(session);
        session.vanish();
    }

    void leaveInMidStream(Session session) throws SQLException {
        // Closing the statement would read its rows to the end.
        Statement statement = session.connection().createStatement();
        statement.setFetchSize(Integer.MIN_VALUE);
        require(
                statement
                        .executeQuery("SELECT REPEAT('x', 20000) FROM account ORDER BY id")
                        .next(),
                "a stream has no rows");
        session.vanish();
    }

    void readTransfer(Session session) throws SQLException {
        long id = lastTransfer.get() - session.random().nextInt(RECENT);
        Boolean committed = outcomes.get(id);
        boolean found = !session.prepared("SELECT amount FROM transfer WHERE id = ?", id, 0)
                .isEmpty();
        // Only the committing proxy knows of a branch that is left to recovery, and waits for it.
        boolean mayLag = !found && !Objects.equals(proxyRuns.get(id), session.proxyRun());
        require(
                committed == null || mayLag || committed == found || !committed.equals(outcomes.get(id)),
                "a transfer's presence contradicts what its client was told",
                id,
                found);
    }

    void sum(Session session) throws SQLException {
        long sum = session.value("SELECT SUM(balance) FROM account");
        require(sum == TOTAL, "the sum has changed", sum);
    }

    /** Each has a text of its own, and so a new plan. */
    void list(Session session) throws SQLException {
        requireAllInOrder(session.run(
                "SELECT balance AS b%d FROM account ORDER BY balance".formatted(lastShape.incrementAndGet())));
    }

    void fetch(Session session) throws SQLException {
        requireAllInOrder(session.prepared("SELECT balance FROM account WHERE id >= ? ORDER BY balance", 0, 300));
    }

    void joinRecent(Session session) throws SQLException {
        long[] counts = session.run("""
                SELECT /*+ %s */ COUNT(*), COUNT(a.id) FROM transfer t LEFT JOIN account a ON a.id = t.source
                WHERE t.id > %d""".formatted(
                        session.random().nextBoolean() ? "REDISTRIBUTE(t)" : "MAPJOIN(a)", lastTransfer.get() - RECENT))
                .getFirst();
        require(counts[0] == counts[1], "a join lost accounts", counts[0], counts[1]);
    }

    void reconcile(Session session) throws SQLException {
        long explained = session.value("""
                SELECT COUNT(*) FROM account a
                LEFT JOIN (SELECT source, SUM(amount) AS sent FROM transfer GROUP BY source) s ON s.source = a.id
                LEFT JOIN (SELECT target, SUM(amount) AS received FROM transfer GROUP BY target) r ON r.target = a.id
                WHERE balance = %d - COALESCE(sent, 0) + COALESCE(received, 0)""".formatted(OPENING_BALANCE));
        require(explained == ACCOUNTS, "the transfers explain only some balances", explained);
    }

    /** Leaves in any case, and its table with it. */
    void joinTemporary(Session session) throws SQLException {
        try {
            session.run("CREATE TEMPORARY TABLE picked (id BIGINT PRIMARY KEY)");
            session.run("INSERT INTO picked VALUES (1), (2), (3), (4)");
            long found = session.value("SELECT COUNT(*) FROM picked JOIN account USING (id)");
            require(found == 4, "a join with a temporary table lost rows", found);
        } finally {
            session.vanish();
        }
    }

    /** Reads the shards directly, so that the proxy can't cover for itself. Returns what is wrong. */
    List<String> audit(List<Stage.Database> shards) {
        Map<Long, Long> unexplained = new HashMap<>();
        Set<Long> recorded = new HashSet<>();
        for (Stage.Database shard : shards) {
            for (long[] account : shard.rows("id, balance", "account")) {
                unexplained.merge(account[0], account[1] - OPENING_BALANCE, Long::sum);
            }
            for (long[] transfer : shard.rows("id, source, target, amount", "transfer")) {
                recorded.add(transfer[0]);
                unexplained.merge(transfer[1], transfer[3], Long::sum);
                unexplained.merge(transfer[2], -transfer[3], Long::sum);
            }
        }
        List<String> wrong = new ArrayList<>();
        LongStream.range(0, ACCOUNTS)
                .filter(account -> !Objects.equals(unexplained.get(account), 0L))
                .forEach(account -> wrong.add("account " + account + " is off by " + unexplained.get(account)));
        outcomes.forEach((id, committed) -> {
            if (committed != recorded.contains(id)) {
                wrong.add("transfer " + id + (committed ? " was acknowledged and is lost" : " failed and is there"));
            }
        });
        return wrong;
    }

    private long beginTransfer(Session session) throws SQLException {
        long id = lastTransfer.incrementAndGet();
        int source = session.random().nextInt(ACCOUNTS);
        int target = session.random().nextInt(ACCOUNTS);
        int amount = 1 + session.random().nextInt(50);
        proxyRuns.put(id, session.proxyRun());
        outcomes.put(id, false);
        session.run("BEGIN");
        session.run("UPDATE account SET balance = balance - %d WHERE id = %d".formatted(amount, source));
        session.run("UPDATE account SET balance = balance + %d WHERE id = %d".formatted(amount, target));
        session.run("INSERT INTO transfer VALUES (%d, %d, %d, %d)".formatted(id, source, target, amount));
        return id;
    }

    private static void requireAllInOrder(List<long[]> rows) {
        long[] balances = rows.stream().mapToLong(row -> row[0]).toArray();
        long sum = Arrays.stream(balances).sum();
        require(balances.length == ACCOUNTS && sum == TOTAL, "a list is not whole", balances.length, sum);
        require(Arrays.equals(balances, Arrays.stream(balances).sorted().toArray()), "a list is out of order");
    }
}
