package io.shardgate.integration.random;

import static io.shardgate.integration.random.Piece.format;

import java.util.ArrayList;
import java.util.List;

/** Builds one FROM clause, keeping the join small enough to run in milliseconds. */
final class Joins {
    private static final double MOST_ROWS = 12_000;

    private final Dice dice;
    private final Queries queries;
    private final Expressions expressions;
    private final List<Piece> parts = new ArrayList<>();
    private final List<Piece> conditions = new ArrayList<>();
    private final double repeats;
    private Scope scope;

    /** {@code repeats} is how often the block may be evaluated. */
    Joins(Dice dice, Queries queries, Expressions expressions, double repeats, int inputs, int depth) {
        this.dice = dice;
        this.queries = queries;
        this.expressions = expressions;
        this.repeats = repeats;
        Scope.Input first = input(queries.source(5 * MOST_ROWS / repeats, depth));
        scope = Scope.of(first);
        parts.add(named(first));
        boolean commas = dice.percent(15);
        for (int count = 1; count < inputs && room() > 1; count++) {
            add(commas, depth);
        }
    }

    Scope scope() {
        return scope;
    }

    Piece sql() {
        return Piece.join(" ", parts);
    }

    /** Those that belong in the WHERE clause. */
    List<Piece> conditions() {
        return conditions;
    }

    private double room() {
        return MOST_ROWS / repeats / scope.rows();
    }

    private void add(boolean commas, int depth) {
        if (!commas && dice.percent(10)) {
            addLateral(depth);
            return;
        }
        Scope.Input input = input(queries.source(room() * 100, depth));
        double rows = input.source().rows();
        boolean keysOnly = rows > room();
        Piece link = expressions.link(scope, Scope.of(input), keysOnly);
        Scope joined = scope.with(input, Math.max(rows, scope.rows() * Math.max(1, rows / (keysOnly ? 100 : 4))));
        String kind = dice.of("JOIN", "JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN");
        boolean sharesNames = parts.size() == 1
                && input.source().stored()
                && scope.inputs().getFirst().source().stored();
        if (commas) {
            parts.add(format(", %s", named(input)).optional());
            conditions.add(link.optional());
        } else if (sharesNames && dice.percent(15)) {
            parts.add(
                    dice.percent(30)
                                    && (queries.mayWarn()
                                            || namesakesAreAlike(
                                                    scope.inputs().getFirst().source(), input.source()))
                            ? format("NATURAL %s %s", kind, named(input))
                            : format("%s %s USING (%s)", kind, named(input), dice.of("id", "k", "k, s")));
        } else {
            Piece more = dice.percent(30)
                    ? format("AND %s", expressions.condition(joined, dice.percent(25) ? depth : 0))
                            .optional()
                    : Piece.NOTHING;
            parts.add(Piece.words(kind, named(input), "ON", link, more).optional());
        }
        scope = joined;
    }

    /** Otherwise a natural join may compare text with a number, which warns. */
    private static boolean namesakesAreAlike(Source left, Source right) {
        return left.columns().stream()
                .allMatch(one -> right.columns().stream()
                        .filter(other -> other.name().equals(one.name()))
                        .allMatch(other -> other.type().family().exact()
                                        == one.type().family().exact()
                                && one.type().family() != Family.OPAQUE
                                && other.type().family() != Family.OPAQUE));
    }

    private void addLateral(int depth) {
        Source source = depth > 0 && dice.percent(65) ? queries.lateral(scope, depth - 1) : jsonTable();
        Scope.Input input = input(source);
        parts.add(format("%s %s ON TRUE", dice.of("JOIN", "LEFT JOIN"), named(input))
                .optional());
        scope = scope.with(input, scope.rows() * Math.min(10, source.rows()));
    }

    private Source jsonTable() {
        List<Piece> documents = scope.columns(DataType.DOCUMENT::equals);
        Piece document = documents.isEmpty() ? format("JSON_ARRAY(%s, 2)", scope.key(dice)) : dice.of(documents);
        // Under SET NAMES binary a plain path is an error, which could be the statement's second.
        return new Source(
                format(
                        "JSON_TABLE(%s, _utf8mb4'$[*]' COLUMNS (item INT PATH _utf8mb4'$', place FOR ORDINALITY))",
                        document),
                List.of(new Source.Column("item", Family.INTEGER), new Source.Column("place", Family.WIDE)),
                2,
                false);
    }

    private Scope.Input input(Source source) {
        return new Scope.Input(queries.name("a"), source);
    }

    private static Piece named(Scope.Input input) {
        return format("%s %s", input.source().sql(), input.alias());
    }
}
