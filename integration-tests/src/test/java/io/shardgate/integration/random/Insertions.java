package io.shardgate.integration.random;

import static io.shardgate.integration.random.Piece.format;

import io.shardgate.integration.random.Step.Kind;
import io.shardgate.integration.random.Table.Column;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Generates one INSERT or REPLACE. */
final class Insertions {
    private final Dice dice;
    private final Values values;
    private final Queries queries;
    private final Table table;
    private final Conflicts conflicts;
    private final boolean generatesIds;
    private final List<Column> columns;

    private enum Conflicts {
        FAIL,
        IGNORE,
        REPLACE,
        UPDATE
    }

    Insertions(Dice dice, Queries queries, Table table, boolean generatesIds) {
        this.dice = dice;
        this.values = new Values(dice);
        this.queries = queries;
        this.table = table;
        this.generatesIds = generatesIds;
        this.conflicts = dice.percent(25) ? Conflicts.FAIL : dice.of(List.of(Conflicts.values()));
        boolean all = dice.percent(50);
        this.columns = table.assignable().stream()
                .filter(column -> all
                        || ((column.isNumbered() && generatesIds)
                                ? dice.percent(30)
                                : !column.hasDefault() || column.name().equals("k") || dice.percent(60)))
                .toList();
    }

    /** Many rows at once, for a table that has few. */
    static Step fill(Dice dice, Table table) {
        Values values = new Values(dice);
        List<String> rows = dice.several(
                10,
                25,
                () -> String.join(
                        ", ", table.assignable().stream().map(values::literal).toList()));
        return Step.of(Kind.INSERT_IGNORE, table.insert(rows).replaceFirst("INSERT", "INSERT IGNORE"));
    }

    Step values() {
        int count = dice.of(List.of(1, 1, 1, 2, 3, 6));
        boolean explicitRows = dice.percent(8);
        List<Piece> rows = IntStream.range(0, count)
                .mapToObj(row -> format(explicitRows ? "ROW(%s)" : "(%s)", Piece.join(", ", row(count == 1)))
                        .optional())
                .toList();
        Piece clause = format("%s VALUES %s", columnList(), Piece.join(", ", rows));
        return explicitRows ? step(Kind.INSERT_VALUES, clause, "VALUES(%s)") : withAlias(Kind.INSERT_VALUES, clause);
    }

    Step set() {
        List<Object> cells = row(true);
        List<Piece> assignments = IntStream.range(0, columns.size())
                .mapToObj(index -> format("%s = %s", columns.get(index).name(), cells.get(index)))
                .toList();
        return withAlias(Kind.INSERT_SET, format("SET %s", Piece.join(", ", assignments)));
    }

    Step select() {
        Piece with = dice.percent(15) ? queries.with() : Piece.NOTHING;
        // The order of rows decides which one wins a conflict, which gets which id, which id is reported, and which a
        // LIMIT keeps.
        boolean ordered = conflicts != Conflicts.FAIL
                || table.id().isNumbered()
                || !table.id().collides()
                || dice.percent(50);
        Queries.From from = queries.from(dice.of(List.of(0, 0, 1, 1, 2)));
        List<Piece> items = columns.stream()
                .map(column -> column.isNumbered() && generatesIds
                        ? format("NULL")
                        : values.computed(column, queries.expressions(), from.scope(), 0, ordered))
                .toList();
        List<String> positions = IntStream.rangeClosed(1, items.size())
                .mapToObj(position -> position + dice.of("", "", " DESC"))
                .toList();
        Piece query = Piece.words(
                with,
                "SELECT",
                Piece.join(", ", items),
                "FROM",
                from.sql(),
                ordered ? "ORDER BY " + String.join(", ", positions) + " LIMIT " + dice.between(1, 8) : "");
        return step(Kind.INSERT_SELECT, Piece.words(columnList(), query), "VALUES(%s)");
    }

    private String columnList() {
        return columns.equals(table.columns()) && dice.percent(70)
                ? ""
                : "(" + String.join(", ", columns.stream().map(Column::name).toList()) + ")";
    }

    /** A lone row may have one value that doesn't fit, as MySQL meets that before any duplicate. */
    private List<Object> row(boolean alone) {
        Column unfit = (alone || conflicts == Conflicts.IGNORE) && dice.percent(12) ? dice.of(columns) : null;
        List<Object> cells = new ArrayList<>();
        for (Column column : columns) {
            cells.add(column.equals(unfit) ? values.unfit(column).orElse(values.literal(column)) : cell(column));
        }
        return cells;
    }

    private Object cell(Column column) {
        if (column.isNumbered() && generatesIds && dice.percent(85)) {
            return dice.of(List.of(new Piece.Constant("NULL", null), new Piece.Constant("0", 0), "DEFAULT"));
        }
        Piece constant = format("%s", values.constant(column));
        int roll = dice.between(0, 99);
        if (roll < 4 && column.hasDefault()) {
            return "DEFAULT";
        } else if (column.family() == Family.OPAQUE || roll >= 10) {
            return constant;
        }
        Piece value = roll < 6
                ? queries.scalar(column.family(), Scope.NONE, 0)
                : queries.expressions().variable(column.family()).orElse(format(values.literal(column)));
        return values.fitted(column, value).or(constant);
    }

    private Step withAlias(Kind kind, Piece rows) {
        return conflicts == Conflicts.UPDATE && dice.percent(50)
                ? step(kind, format("%s AS new", rows), "new.%s")
                : step(kind, rows, "VALUES(%s)");
    }

    /** {@code inserted} is the pattern that names a column of the row that could not be inserted. */
    private Step step(Kind plain, Piece rows, String inserted) {
        return switch (conflicts) {
            case FAIL -> Step.of(plain, format("INSERT INTO %s %s", table.sql(), rows));
            case IGNORE -> Step.of(Kind.INSERT_IGNORE, format("INSERT IGNORE INTO %s %s", table.sql(), rows));
            case REPLACE -> Step.of(Kind.REPLACE, format("REPLACE INTO %s %s", table.sql(), rows));
            case UPDATE ->
                Step.of(
                        Kind.ON_DUPLICATE_KEY_UPDATE,
                        format(
                                "INSERT %sINTO %s %s ON DUPLICATE KEY UPDATE %s",
                                dice.percent(10) ? format("IGNORE ").optional() : "",
                                table.sql(),
                                rows,
                                Piece.join(", ", dice.several(1, 3, () -> onDuplicate(inserted)))));
        };
    }

    private Piece onDuplicate(String inserted) {
        Column column = dice.of(table.assignable());
        Scope old = Scope.of(new Scope.Input(table.name(), table.source()));
        boolean given = columns.contains(column) && !(column.isNumbered() && generatesIds);
        Object value = switch (dice.between(0, 4)) {
            case 0, 1 -> given ? format(inserted, column.name()) : table.name() + "." + column.name();
            case 2 -> values.constant(column);
            default -> values.computed(column, queries.expressions(), old, 0, false);
        };
        return format("%s = %s", column.name(), value).optional();
    }
}
