package io.shardgate.integration.random;

import static io.shardgate.integration.random.Piece.format;

import io.shardgate.integration.random.Step.Kind;
import io.shardgate.integration.random.Table.Column;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Generates one UPDATE or DELETE of a single table. */
final class Changes {
    /** Counts the rows of an UPDATE in their order. */
    static final String COUNTER = "@counter";

    private final Dice dice;
    private final Values values;
    private final Queries queries;
    private final Expressions expressions;
    private final Table table;
    private final List<String> rows;
    private final Scope.Input input;
    private final Scope scope;
    private final Piece with;
    private final int depth;

    /** {@code rows} are those that the table has, as far as they are known. */
    Changes(Dice dice, Queries queries, Table table, List<String> rows) {
        this.dice = dice;
        this.values = new Values(dice);
        this.queries = queries;
        this.expressions = queries.expressions();
        this.table = table;
        this.rows = rows;
        this.with = dice.percent(7) ? queries.with() : Piece.NOTHING;
        this.depth = with.equals(Piece.NOTHING) ? dice.of(List.of(0, 0, 1)) : 1;
        this.input = new Scope.Input(dice.percent(25) ? this.queries.name("a") : table.name(), table.source());
        this.scope = Scope.of(input);
    }

    Step update() {
        boolean ignores = dice.percent(15);
        List<Column> assigned = dice.several(1, 3, () -> table.toAssign(dice));
        boolean collides = assigned.stream().anyMatch(Column::collides);
        boolean constants = dice.percent(40);
        boolean counts = !constants && dice.percent(6);
        List<Piece> assignments = new ArrayList<>();
        for (Column column : assigned) {
            boolean first = assignments.isEmpty();
            Optional<String> unfit =
                    first && (ignores || !collides) && dice.percent(10) ? values.unfit(column) : Optional.empty();
            Object value =
                    unfit.isPresent() ? unfit.get() : constants ? constant(column) : value(column, counts && first);
            assignments.add(format("%s = %s", column.name(), value).optional());
        }
        // Whether id = id + 1 collides depends on the order. Constants collide or not in any order.
        boolean needsOrder = counts || (collides && (ignores || !constants));
        boolean single = table.id().collides() && dice.percent(30);
        Piece sql = Piece.words(
                with,
                ignores ? "UPDATE IGNORE" : "UPDATE",
                target(),
                "SET",
                Piece.join(", ", assignments),
                single ? format("WHERE %s", equalToStored(table.id())) : where(),
                orderAndLimit(needsOrder && !single, 25));
        boolean ofKeys = collides || assigned.stream().anyMatch(this::hasVindex);
        return Step.of(ofKeys ? Kind.UPDATE_OF_KEYS : Kind.UPDATE, sql);
    }

    Step delete() {
        return Step.of(
                Kind.DELETE,
                Piece.words(
                        with,
                        dice.percent(8) ? "DELETE IGNORE FROM" : "DELETE FROM",
                        target(),
                        where(),
                        orderAndLimit(false, 45)));
    }

    private boolean hasVindex(Column column) {
        return table.layout() instanceof Table.Layout.Sharded sharded
                && Stream.concat(
                                Stream.of(sharded.column()),
                                sharded.lookups().stream().map(Table.Lookup::column))
                        .anyMatch(column.name()::equals);
    }

    private String target() {
        return table.sql() + (input.alias().equals(table.name()) ? "" : " " + input.alias());
    }

    private Object constant(Column column) {
        return column.hasDefault() && dice.percent(10) ? "DEFAULT" : values.constant(column);
    }

    private Object value(Column column, boolean counts) {
        if (column.family() == Family.INTEGER && counts) {
            return values.fitted(column, format("(%s := %s + 1)", COUNTER, COUNTER));
        } else if (List.of("id", "u").contains(column.name()) && dice.percent(40)) {
            return column.name() + " + " + dice.between(0, 3);
        }
        return dice.percent(20) ? constant(column) : values.computed(column, expressions, scope, depth, false);
    }

    private Piece where() {
        Piece condition = switch (dice.between(0, 9)) {
            case 0 -> Piece.NOTHING;
            case 1, 2 -> equalToStored(dice.of(table.columns().subList(0, 4)));
            case 3 ->
                Piece.join(
                        dice.of(" AND ", " OR "),
                        List.of(
                                equalToStored(dice.of(table.columns().subList(0, 4)))
                                        .optional(),
                                expressions.condition(scope, depth).optional()));
            default -> expressions.condition(scope, depth);
        };
        return condition.equals(Piece.NOTHING)
                ? condition
                : format("WHERE %s", condition).optional();
    }

    /** A condition that a vindex or a key can serve. */
    private Piece equalToStored(Column column) {
        Object value = values.constant(column);
        if (column.equals(table.id()) && !rows.isEmpty() && dice.percent(85)) {
            String id = dice.of(rows).split(",", 2)[0];
            value = new Piece.Constant(id, Long.valueOf(id));
        }
        return column.equals(table.id()) || dice.percent(60)
                ? format("%s = %s", column.name(), value)
                : format("%s IN (%s, %s)", column.name(), value, values.constant(column));
    }

    private Piece orderAndLimit(boolean needsOrder, int percentLimited) {
        List<String> keys = new ArrayList<>();
        if (dice.percent(50)) {
            keys.add(dice.of("k", "s", "u", "k MOD 3"));
        }
        keys.addAll(
                table.id().collides()
                        ? List.of("id")
                        : table.columns().stream().map(Column::name).toList());
        Piece order = format("ORDER BY "
                + String.join(
                        ", ",
                        keys.stream().map(key -> key + dice.of("", " DESC")).toList()));
        int limit = dice.between(0, 6);
        Piece whole = dice.percent(percentLimited)
                ? format("%s LIMIT %s", order, new Piece.Constant(Integer.toString(limit), limit))
                        .or(order)
                : needsOrder || dice.percent(10) ? order : Piece.NOTHING;
        return needsOrder ? whole : whole.optional();
    }
}
