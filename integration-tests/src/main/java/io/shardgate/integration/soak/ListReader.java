package io.shardgate.integration.soak;

import static io.shardgate.integration.soak.Task.require;

import io.shardgate.integration.history.Read;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Collectors;

/** One way to read the lists in use: a shape of query, in a kind of transaction. */
record ListReader(Lists lists, Scope scope, Shape shape, boolean writes) {
    enum Scope {
        AUTOCOMMIT("autocommit"),
        READ_COMMITTED("READ COMMITTED"),
        REPEATABLE_READ("REPEATABLE READ"),
        CONSISTENT_SNAPSHOT("WITH CONSISTENT SNAPSHOT"),
        SERIALIZABLE("SERIALIZABLE");

        private final String words;

        Scope(String words) {
            this.words = words;
        }
    }

    enum Shape {
        SCATTER,
        EXCHANGE,
        LOOKUP,
        /** One list at a time, so that the transaction comes to most shards late. */
        LATE
    }

    static List<Task> tasks(Lists lists) {
        List<ListReader> readers = new ArrayList<>();
        for (Shape shape : Shape.values()) {
            if (shape != Shape.LATE) {
                readers.add(new ListReader(lists, Scope.AUTOCOMMIT, shape, false));
                readers.add(new ListReader(lists, Scope.READ_COMMITTED, shape, false));
                readers.add(new ListReader(lists, Scope.READ_COMMITTED, shape, true));
            }
            readers.add(new ListReader(lists, Scope.REPEATABLE_READ, shape, false));
            readers.add(new ListReader(lists, Scope.REPEATABLE_READ, shape, true));
        }
        readers.add(new ListReader(lists, Scope.CONSISTENT_SNAPSHOT, Shape.LATE, false));
        readers.add(new ListReader(lists, Scope.SERIALIZABLE, Shape.LATE, false));
        return readers.stream()
                .map(reader -> new Task(reader.name(), 20, reader::read))
                .toList();
    }

    private String name() {
        return "%s read, %s%s"
                .formatted(shape.name().toLowerCase(Locale.ROOT), scope.words, writes ? ", with a write" : "");
    }

    private void read(Session session) throws SQLException {
        List<List<Long>> statements = statements(session.random());
        int writeBefore = writes ? session.random().nextInt(statements.size()) : -1;
        Map<Long, String> written = new HashMap<>();
        List<Read.Row> snapshot = new ArrayList<>();
        long began = lists.now();
        begin(session);
        try {
            for (int index = 0; index < statements.size(); index++) {
                if (index == writeBefore) {
                    write(session, written);
                }
                if (scope == Scope.READ_COMMITTED) {
                    record(session, began, snapshot);
                    began = lists.now();
                }
                snapshot.addAll(select(session, statements.get(index), written));
            }
            if (scope != Scope.AUTOCOMMIT) {
                session.run("COMMIT");
            }
        } catch (SQLException e) {
            // The client has seen the earlier rows all the same. Only locks, which a crash releases, need the COMMIT.
            if (scope == Scope.SERIALIZABLE) {
                snapshot.clear();
            }
            throw e;
        } finally {
            record(session, began, snapshot);
        }
    }

    /** The lists that each statement reads. A lookup of few lists misses a row if its entry is out of step. */
    private List<List<Long>> statements(Random random) {
        List<Long> all = lists.inUse(random);
        if (shape == Shape.LATE) {
            return all.stream().map(List::of).toList();
        }
        List<Long> first = shape == Shape.LOOKUP ? all.subList(0, 1 + random.nextInt(3)) : all;
        return scope == Scope.AUTOCOMMIT ? List.of(first) : List.of(first, all);
    }

    private void begin(Session session) throws SQLException {
        switch (scope) {
            case AUTOCOMMIT -> {}
            case CONSISTENT_SNAPSHOT -> session.begin(Scope.REPEATABLE_READ.words, "START TRANSACTION " + scope.words);
            default -> session.begin(scope.words, "BEGIN");
        }
    }

    /** Not to a list in use, as MySQL then shows that list's newest state beside older states of the others. */
    private void write(Session session, Map<Long, String> written) throws SQLException {
        for (int left = session.random().nextInt(2); left >= 0; left--) {
            long list = lists.scratch(session);
            written.put(list, lists.newId() + " ");
            session.run("UPDATE list SET items = '%s' WHERE id = %d".formatted(written.get(list), list));
        }
    }

    /** The same statement must also show what the transaction has written. */
    private List<Read.Row> select(Session session, List<Long> wanted, Map<Long, String> written) throws SQLException {
        List<Long> all = new ArrayList<>(wanted);
        if (shape != Shape.LATE) {
            all.addAll(written.keySet());
        }
        List<Read.Row> rows = new ArrayList<>();
        List<Long> found = new ArrayList<>();
        try (Statement statement = session.connection().createStatement();
                ResultSet result = statement.executeQuery(query(all, session.random()))) {
            while (result.next()) {
                found.add(result.getLong(1));
                for (int column = 1; column < result.getMetaData().getColumnCount(); column += 2) {
                    // Many reads show the same state, and a long run keeps them all.
                    rows.add(new Read.Row(
                            result.getLong(column), result.getString(column + 1).intern()));
                }
            }
        }
        require(found.size() == all.size() && found.containsAll(all), "a read has the wrong rows", all, found);
        for (Read.Row row : rows) {
            require(
                    row.items().equals(written.getOrDefault(row.list(), row.items())),
                    "a read lacks its own write",
                    row);
        }
        rows.removeIf(row -> lists.isScratch(row.list()));
        return rows;
    }

    private String query(List<Long> wanted, Random random) {
        return switch (shape) {
            case SCATTER -> "SELECT id, items FROM list WHERE peer IN " + each(wanted, Lists::peer);
            case EXCHANGE ->
                "SELECT /*+ %s */ a.id, a.items, b.id, b.items FROM list a JOIN list b ON b.id = a.peer WHERE a.id IN %s"
                        .formatted(random.nextBoolean() ? "REDISTRIBUTE(a)" : "MAPJOIN(a)", each(wanted, list -> list));
            case LOOKUP ->
                "SELECT id, items FROM list WHERE alias IN "
                        + each(wanted, list -> "%d, -%<d".formatted(Lists.alias(list)));
            case LATE -> "SELECT id, items FROM list WHERE id = " + wanted.getFirst();
        };
    }

    private static String each(List<Long> wanted, Function<Long, Object> value) {
        return wanted.stream().map(value).map(String::valueOf).collect(Collectors.joining(", ", "(", ")"));
    }

    private void record(Session session, long began, List<Read.Row> snapshot) {
        if (!snapshot.isEmpty()) {
            boolean oneMoment = scope == Scope.CONSISTENT_SNAPSHOT || scope == Scope.SERIALIZABLE;
            lists.record(new Read(name(), oneMoment, session.proxyRun(), began, List.copyOf(snapshot)));
            snapshot.clear();
        }
    }
}
