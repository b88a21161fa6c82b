package io.shardgate.integration.random;

import static io.shardgate.integration.random.Piece.format;

import io.shardgate.integration.random.Step.Kind;
import io.shardgate.integration.random.Table.Column;
import java.util.ArrayList;
import java.util.List;

/**
 * Generates one UPDATE or DELETE of joined tables. These have no ORDER BY, so a row's new values must be the same
 * whichever of its matches comes first, and whichever table MySQL writes first.
 */
final class JoinedChanges {
    private final Dice dice;
    private final Values values;
    private final Expressions expressions;
    private final Piece with;
    private final List<Piece> from = new ArrayList<>();
    private final List<Piece> conditions = new ArrayList<>();
    private final List<Target> targets = new ArrayList<>();
    /** The inputs that have at most one row for each row of the first. */
    private final List<Scope.Input> determined = new ArrayList<>();

    private Scope scope;

    private record Target(Table table, Scope.Input input) {}

    JoinedChanges(Dice dice, Queries queries, Table first, List<Table> tables) {
        this.dice = dice;
        this.values = new Values(dice);
        this.expressions = queries.expressions();
        this.with = dice.percent(10) ? queries.with() : Piece.NOTHING;
        Scope.Input head = new Scope.Input(queries.name("a"), first.source());
        targets.add(new Target(first, head));
        scope = Scope.of(head);
        from.add(named(head));
        boolean commas = dice.percent(20);
        for (int more = dice.of(List.of(1, 1, 2)); more > 0; more--) {
            Table table = dice.of(tables);
            boolean writable = dice.percent(70);
            Scope.Input input = new Scope.Input(queries.name("a"), writable ? table.source() : queries.source(100, 1));
            if (writable && targets.stream().noneMatch(target -> target.table().equals(table))) {
                targets.add(new Target(table, input));
            }
            join(head, input, commas);
        }
        if (dice.percent(70)) {
            conditions.add(expressions.condition(scope, dice.percent(25) ? 1 : 0));
        }
    }

    private void join(Scope.Input head, Scope.Input input, boolean commas) {
        boolean byId = input.source().stored() && dice.percent(60);
        Piece link = byId
                ? format("%s.id = %s.%s", input.alias(), head.alias(), dice.of("id", "id", "k", "u"))
                : expressions.link(scope, Scope.of(input), false);
        String kind = dice.of("JOIN", "JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN");
        if (commas) {
            from.add(format(", %s", named(input)));
            conditions.add(link);
        } else {
            from.add(format("%s %s ON %s", kind, named(input), link).or(format("JOIN %s ON %s", named(input), link)));
        }
        // An outer join can pad an input in some of a row's matches and not in others.
        if (byId && (commas || from.size() == 2)) {
            determined.add(input);
        }
        scope = scope.with(input, scope.rows() * (byId ? 1 : 5));
    }

    Step update() {
        List<Target> written = written();
        List<Piece> assignments = new ArrayList<>();
        for (Target target : written) {
            dice.several(1, 2, () -> target.table().toAssign(dice)).stream()
                    .distinct()
                    .forEach(column -> assignments.add(
                            format("%s.%s = %s", target.input().alias(), column.name(), value(target, column, written))
                                    .optional()));
        }
        return Step.of(
                Kind.UPDATE_OF_A_JOIN,
                Piece.words(with, "UPDATE", Piece.join(" ", from), "SET", Piece.join(", ", assignments), where()));
    }

    private Object value(Target target, Column column, List<Target> written) {
        if (column.collides() || column.family() == Family.OPAQUE || dice.percent(30)) {
            return values.constant(column);
        }
        List<Scope.Input> readable = determined.stream()
                .filter(input -> target.equals(targets.getFirst())
                        && written.stream()
                                .noneMatch(other -> other.input().source().equals(input.source())))
                .toList();
        if (!readable.isEmpty()) {
            return values.computed(column, expressions, new Scope(readable, 25), 0, false);
        }
        Piece own = format("%s.%s", target.input().alias(), column.name());
        return values.fitted(
                column, column.family().isNumber() && column.family() != Family.WIDE ? format("(%s + 1)", own) : own);
    }

    Step delete() {
        Piece names = Piece.join(
                ", ",
                written().stream()
                        .map(target -> format(target.input().alias()).optional())
                        .toList());
        return Step.of(
                Kind.DELETE_OF_A_JOIN,
                Piece.words(
                        with,
                        format(dice.of("DELETE %s FROM %s", "DELETE FROM %s USING %s"), names, Piece.join(" ", from)),
                        where()));
    }

    private List<Target> written() {
        Target certain = dice.percent(70) ? targets.getFirst() : dice.of(targets);
        return targets.stream()
                .filter(target -> target.equals(certain) || dice.percent(45))
                .toList();
    }

    private Piece where() {
        return conditions.isEmpty() ? Piece.NOTHING : format("WHERE %s", Piece.join(" AND ", conditions));
    }

    private static Piece named(Scope.Input input) {
        return format("%s %s", input.source().sql(), input.alias());
    }
}
