package io.shardgate.integration.random;

import static io.shardgate.integration.random.Piece.format;

import io.shardgate.integration.random.Step.Kind;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Generates the statements of one session, and remembers what they have made. */
final class Episode {
    /** Further apart than any one statement can move a counter. */
    private static final int ID_STRIDE = 1000;

    private static final List<Family> VARIABLE_FAMILIES =
            List.of(Family.INTEGER, Family.INTEGER, Family.DECIMAL, Family.TEXT);

    private final Dice dice;
    private final WriteWorld world;
    private final boolean shardsReadFiles;
    private final SessionSteps session;
    /** By their names in SQL, so that a temporary table takes the place of the one that it hides. */
    private final Map<String, Table> tables = new LinkedHashMap<>();

    private final List<View> views = new ArrayList<>(WriteWorld.VIEWS);
    private final Map<Family, String> variables = new HashMap<>();
    private final Set<Table> withKnownCounter = new HashSet<>();
    private Map<Table, List<String>> rows = Map.of();
    private long highestId;
    private Table written;
    private boolean lastInsertIdIsUndefined;
    /** Forgets what the last step was to define or set. */
    private Runnable onFailure = () -> {};

    /** {@code highestId} is at least every AUTO_INCREMENT counter. */
    Episode(Dice dice, WriteWorld world, boolean shardsReadFiles, long highestId) {
        this.dice = dice;
        this.world = world;
        this.shardsReadFiles = shardsReadFiles;
        this.highestId = highestId + ID_STRIDE;
        this.session = new SessionSteps(dice);
        world.tables().forEach(table -> tables.put(table.sql(), table));
    }

    List<String> options() {
        return session.options();
    }

    long highestId() {
        return highestId;
    }

    /** Learns how the step that was last generated has ended. */
    void ended(boolean succeeded) {
        if (!succeeded) {
            withKnownCounter.remove(written);
            onFailure.run();
        }
    }

    /** {@code stored} are the rows of the world's tables. */
    Step next(Map<Table, List<String>> stored) {
        rows = stored;
        written = null;
        onFailure = () -> {};
        if (lastInsertIdIsUndefined) {
            lastInsertIdIsUndefined = false;
            return Step.of(Kind.SETTING, "DO LAST_INSERT_ID(0)");
        }
        int roll = dice.between(0, 199);
        if (roll < 148) {
            written = dice.of(List.copyOf(tables.values()));
            return withFollowUp(write(written));
        } else if (roll < 167) {
            return withFollowUp(session.transaction());
        } else if (roll < 173) {
            return session.setting();
        } else if (roll < 179) {
            return userVariable();
        } else if (roll < 183) {
            return temporaryTable();
        }
        return roll < 184 ? view() : select();
    }

    private Step write(Table table) {
        List<String> stored = rows.getOrDefault(table, List.of());
        if (rows.containsKey(table) ? stored.size() < 5 && dice.percent(70) : dice.percent(20)) {
            return Insertions.fill(dice, table);
        }
        // Reading the table that is written is mostly an error.
        Queries queries = queries(List.of(table), dice.percent(12));
        int roll = stored.size() > 35 ? dice.between(165, 199) : dice.between(0, 199);
        if (roll < 84) {
            return insert(table, queries, roll);
        }
        Step step;
        if (roll < 86 && (!(world.viewed().layout() instanceof Table.Layout.Sharded) || dice.percent(10))) {
            step = throughView();
        } else if (roll < 140) {
            step = new Changes(dice, queries, table, stored).update();
        } else if (roll < 165) {
            step = joined(table).update();
        } else if (roll < 185) {
            step = new Changes(dice, queries, table, stored).delete();
        } else {
            step = roll < 199 ? joined(table).delete() : truncate(table);
        }
        return step.asPrepared(dice.percent(30));
    }

    private JoinedChanges joined(Table first) {
        List<Table> others = dice.several(2, 2, () -> dice.of(List.copyOf(tables.values())));
        List<Table> targets = Stream.concat(Stream.of(first), others.stream()).toList();
        return new JoinedChanges(dice, queries(targets, dice.percent(8)), first, others);
    }

    private Step truncate(Table table) {
        withKnownCounter.remove(table);
        return Step.of(Kind.TRUNCATE, "TRUNCATE " + table.sql());
    }

    /**
     * MySQL promises consecutive ids within a statement, but may skip some after one that fails, meets a conflict or
     * can't count its rows beforehand. A high explicit id makes the next one certain again.
     */
    private Step insert(Table table, Queries queries, int roll) {
        boolean generatesIds = table.id().isNumbered() && dice.percent(75);
        if (generatesIds && withKnownCounter.add(table)) {
            highestId += ID_STRIDE;
            Values values = new Values(dice);
            String row = table.assignable().stream()
                    .map(column -> column.isNumbered() ? Long.toString(highestId) : values.literal(column))
                    .collect(Collectors.joining(", "));
            return Step.of(Kind.REPLACE, table.insert(List.of(row)).replaceFirst("INSERT", "REPLACE"));
        }
        Insertions insertions = new Insertions(dice, queries, table, generatesIds);
        Step step = roll < 45
                ? insertions.values()
                : roll < 54
                        ? insertions.set()
                        : roll < 76 ? insertions.select() : Loads.load(dice, table, generatesIds, shardsReadFiles);
        onFailure = () -> lastInsertIdIsUndefined = generatesIds;
        if (generatesIds && step.kind() != Kind.INSERT_SET) {
            withKnownCounter.remove(table);
        }
        return step.asPrepared(step.file().isEmpty() && dice.percent(30))
                .followedBy(generatesIds ? "SELECT LAST_INSERT_ID(), ROW_COUNT()" : "");
    }

    private Step throughView() {
        Table base = world.viewed();
        written = base;
        Changes changes = new Changes(
                dice,
                queries(List.of(base), false),
                base.named(base.qualifier(), WriteWorld.WRITABLE_VIEW),
                rows.get(base));
        return Step.of(Kind.WRITE_THROUGH_A_VIEW, (dice.percent(70) ? changes.update() : changes.delete()).statement());
    }

    /** No other connection can see what the session has in its variables and temporary tables. */
    private Step withFollowUp(Step step) {
        String text = step.statement().text();
        if (text.contains(Changes.COUNTER)) {
            return step.followedBy("SELECT " + Changes.COUNTER);
        }
        String temporary = tables.values().stream()
                .filter(table -> table.layout() == Table.Layout.Whole.TEMPORARY)
                .filter(table -> text.contains(table.name()) || text.startsWith("ROLLBACK"))
                .map(table -> "SELECT '%s', %s FROM %s".formatted(table.name(), Inspector.row(table), table.sql()))
                .collect(Collectors.joining(" UNION ALL "));
        return temporary.isEmpty() ? step : step.followedBy(temporary);
    }

    private Queries queries() {
        return queries(List.of(), true);
    }

    /** A view of the written table is an error under only some of MySQL's plans. */
    private Queries queries(List<Table> targets, boolean readsTargets) {
        List<Source> sources = Stream.concat(
                        tables.values().stream()
                                .filter(table -> readsTargets || !targets.contains(table))
                                .map(Table::source),
                        views.stream()
                                .filter(view -> targets.stream().noneMatch(view::reads))
                                .filter(view -> !readsHiddenTable(view) || dice.percent(15))
                                .map(View::source))
                .toList();
        return Queries.withoutWarnings(dice, sources, variables);
    }

    /** Shardgate refuses such a view. */
    private boolean readsHiddenTable(View view) {
        return world.tables().stream().anyMatch(table -> view.reads(table) && !tables.containsValue(table));
    }

    private Step userVariable() {
        Family family = dice.of(VARIABLE_FAMILIES);
        String name = "@" + family.name().toLowerCase(Locale.ROOT);
        Queries queries = queries();
        Piece value = dice.percent(50)
                ? format(
                        switch (family) {
                            case TEXT -> dice.of("'a'", "'ab'", "_latin1'b'", "CAST(NULL AS CHAR)");
                            case DECIMAL -> dice.of("0.25", "3.33", "CAST(NULL AS DECIMAL(8, 2))");
                            default -> dice.of("1", "2", "7", "CAST(NULL AS SIGNED)");
                        })
                : queries.scalar(family, Scope.NONE, 0);
        variables.put(family, name);
        return Step.of(
                        Kind.USER_VARIABLE,
                        format(
                                dice.of("SET " + name + " = %s", "SELECT %s INTO " + name, "DO " + name + " := %s"),
                                value))
                .followedBy("SELECT " + name);
    }

    private Step temporaryTable() {
        Table model = dice.of(world.tables());
        Table current = tables.get(model.sql());
        if (current.layout() == Table.Layout.Whole.TEMPORARY) {
            define(model);
            return Step.of(Kind.TEMPORARY_TABLE, "DROP TEMPORARY TABLE " + model.sql());
        }
        boolean hides = dice.percent(55);
        Table table = hides
                ? (dice.percent(50)
                                ? model
                                : new Tables(dice, world.collation()).whole("", "", Table.Layout.Whole.TEMPORARY))
                        .named(model.qualifier(), model.name())
                : model.named("", "scratch" + tables.size());
        define(table);
        withKnownCounter.remove(table);
        written = table;
        String columns = model.assignable().stream().map(Table.Column::name).collect(Collectors.joining(", "));
        String filled =
                "%s SELECT %s FROM %s WHERE k < 5 ORDER BY id".formatted(table.definition(), columns, model.sql());
        String definition = hides ? table.definition() : dice.of("LIKE " + model.sql(), table.definition(), filled);
        return withFollowUp(Step.of(Kind.TEMPORARY_TABLE, "CREATE TEMPORARY TABLE " + table.sql() + " " + definition));
    }

    private void define(Table table) {
        Table earlier = tables.put(table.sql(), table);
        onFailure = () -> tables.compute(table.sql(), (name, failed) -> earlier);
    }

    private Step view() {
        List<Source> stored = world.tables().stream()
                .filter(table -> table.qualifier().isEmpty() && tables.containsValue(table))
                .filter(table -> table.layout() != Table.Layout.Whole.LAST_SHARD || dice.percent(10))
                .map(Table::source)
                .toList();
        if (stored.stream().noneMatch(Source::stored)) {
            return select();
        }
        Queries queries = Queries.withoutWarnings(dice, stored, Map.of());
        Queries.Query query = queries.query(queries.families(), Scope.NONE, 1);
        views.retainAll(WriteWorld.VIEWS);
        onFailure = () -> views.retainAll(WriteWorld.VIEWS);
        views.add(new View(query.as("new_view"), query.sql()));
        return Step.of(Kind.VIEW, views.getLast().creation());
    }

    private Step select() {
        Queries queries = queries();
        Piece query = queries.query(queries.families(), Scope.NONE, dice.between(0, 1))
                .sql();
        return Step.of(
                        Kind.SELECT,
                        Piece.words(
                                query, dice.percent(8) ? format(Trial.LOCKING).optional() : ""))
                .asPrepared(dice.percent(30));
    }
}
