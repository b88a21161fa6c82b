package io.shardgate.integration.random;

import static io.shardgate.integration.random.Piece.format;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Generates the query blocks of one statement. */
final class Queries {
    static final String END_OF_WITH = "/* main */";

    /** After IN, ANY or ALL, MySQL 8.4 refuses these under some of its plans, or loses their rows under all. */
    private static final Pattern UNSOUND_AS_SUBQUERY = Pattern.compile(" OVER \\(|UNION( ALL)? \\(");

    private static final Pattern HAVING_BESIDE_COMPUTED_KEY =
            Pattern.compile("GROUP BY (a\\d+\\.\\w+, )*+(?!a\\d+\\.\\w+ ).*HAVING");

    private final Dice dice;
    private final Expressions expressions;
    private final Aggregates aggregates;
    private final List<Source> sources;
    private final boolean mayWarn;
    private final boolean hinted;
    private int names;

    /** A query whose select list has {@code columns}. */
    record Query(Piece sql, List<Source.Column> columns, double rows) {
        Source as(String pattern) {
            return new Source(format(pattern, sql), columns, rows, false);
        }
    }

    /** The FROM and WHERE clauses of a query block, without the first word. */
    record From(Piece sql, Scope scope) {}

    Queries(Dice dice, List<Source> sources) {
        this(dice, sources, true, Map.of());
    }

    private Queries(Dice dice, List<Source> sources, boolean mayWarn, Map<Family, String> variables) {
        this.dice = dice;
        this.expressions = new Expressions(dice, this, mayWarn, variables);
        this.aggregates = new Aggregates(dice, expressions);
        this.sources = new ArrayList<>(sources);
        this.mayWarn = mayWarn;
        this.hinted = mayWarn && dice.percent(45);
    }

    /** For writes, which strict mode fails for a warning, if MySQL's plan happens to test the row that raises it. */
    static Queries withoutWarnings(Dice dice, List<Source> sources, Map<Family, String> variables) {
        return new Queries(dice, sources, false, variables);
    }

    boolean mayWarn() {
        return mayWarn;
    }

    Expressions expressions() {
        return expressions;
    }

    From from(int depth) {
        Joins joins = new Joins(dice, this, expressions, 1, dice.of(List.of(1, 1, 2)), depth);
        return new From(Piece.words(joins.sql(), where(joins, joins.scope(), Scope.NONE, depth)), joins.scope());
    }

    String name(String prefix) {
        return prefix + ++names;
    }

    /** The first is an integer, so that the query can be joined. */
    List<Family> families() {
        return Stream.concat(Stream.of(Family.INTEGER), dice.several(0, 3, () -> dice.of(Family.WEIGHTED)).stream())
                .toList();
    }

    static List<Family> exact(List<Family> families) {
        return families.stream().map(Family::exact).toList();
    }

    /** Defines a WITH query, which later blocks are then likely to use. */
    Piece with() {
        String name = name("w");
        boolean recursive = dice.percent(30) && sources.stream().anyMatch(Source::stored);
        Query query = recursive ? recursive(name) : derived(Scope.NONE, 0);
        sources.addAll(Collections.nCopies(sources.size(), query.as(name)));
        return format("WITH %s%s AS (%s) " + END_OF_WITH, recursive ? "RECURSIVE " : "", name, query.sql())
                .optional();
    }

    private Query recursive(String name) {
        Query start = query(List.of(Family.INTEGER), Scope.NONE, 0);
        Source table = dice.of(sources.stream().filter(Source::stored).toList());
        return new Query(
                format(
                        "SELECT %s + 0 AS node, 0 AS hops FROM (%s) start %s SELECT edge.k, hops + 1 FROM %s JOIN %s edge ON edge.id = node WHERE hops < 3",
                        start.columns().getFirst().name(),
                        start.sql(),
                        dice.of("UNION", "UNION ALL"),
                        name,
                        table.sql()),
                List.of(new Source.Column("node", Family.INTEGER), new Source.Column("hops", Family.INTEGER)),
                start.rows() * 3);
    }

    Source source(double mostRows, int depth) {
        Source source =
                depth > 0 && dice.percent(16) ? derived(Scope.NONE, depth - 1).as("(%s)") : dice.of(sources);
        // The reference table is never large.
        return source.rows() <= mostRows
                ? source
                : dice.of(sources.stream()
                        .filter(other -> other.rows() <= Math.max(30, mostRows))
                        .toList());
    }

    Source lateral(Scope outer, int depth) {
        return derived(outer, depth).as("LATERAL (%s)");
    }

    private Query derived(Scope outer, int depth) {
        return dice.percent(20)
                ? limited(query(exact(families()), outer, depth), dice.between(1, 9))
                : query(families(), outer, depth);
    }

    Piece nested(List<Family> wanted, Scope outer, int percentCorrelated, int depth) {
        Piece query = query(wanted, dice.percent(percentCorrelated) ? outer : Scope.NONE, depth)
                .sql();
        return mayWarn || !UNSOUND_AS_SUBQUERY.matcher(query.text()).find()
                ? query
                : nested(wanted, outer, percentCorrelated, depth);
    }

    /**
     * A subquery for IN, ANY or ALL. Whether MySQL notes a time that it looks up among dates depends on its plan, and its
     * own rewrite of HAVING beside a computed key fails ONLY_FULL_GROUP_BY. A derived table keeps writes clear of both.
     */
    Piece compared(List<Family> wanted, Scope outer, int percentCorrelated, int depth) {
        Piece query = nested(wanted, outer, percentCorrelated, depth);
        if (mayWarn
                || !(wanted.contains(Family.MOMENT)
                        || HAVING_BESIDE_COMPUTED_KEY.matcher(query.text()).find())) {
            return query;
        }
        List<String> columns =
                IntStream.range(0, wanted.size()).mapToObj(index -> "w" + index).toList();
        // With bare columns MySQL searches an index, which loses rows of NOT IN where one column is NULL.
        List<String> items = IntStream.range(0, wanted.size())
                .mapToObj(index -> wanted.get(index) == Family.MOMENT
                        ? "CAST(w" + index + " AS DATETIME(3))"
                        : "COALESCE(w" + index + ")")
                .toList();
        return format("SELECT %s FROM (%s) wrapped (%s)", String.join(", ", items), query, String.join(", ", columns));
    }

    Piece scalar(Family family, Scope scope, int depth) {
        Scope outer = dice.percent(65) ? scope : Scope.NONE;
        List<Family> wanted = List.of(family.exact());
        return format(
                "(%s)",
                dice.percent(70)
                        ? block(wanted, outer, depth, Form.TOTAL, "").sql()
                        : limited(block(wanted, outer, depth, Form.PLAIN, ""), 1)
                                .sql());
    }

    private Query limited(Query query, int rows) {
        return new Query(Piece.words(query.sql(), orderBy(query), "LIMIT " + rows), query.columns(), rows);
    }

    /** By all columns, which must be exact. */
    Piece orderBy(Query query) {
        List<String> keys = new ArrayList<>();
        for (int index = 0; index < query.columns().size(); index++) {
            String key = dice.percent(80) ? query.columns().get(index).name() : Integer.toString(index + 1);
            keys.add(dice.between(0, index), key + dice.of("", "", " DESC"));
        }
        return format("ORDER BY " + String.join(", ", keys));
    }

    Query query(List<Family> wanted, Scope outer, int depth) {
        return query(wanted, outer, depth, "");
    }

    /** {@code option} follows the first SELECT. */
    Query query(List<Family> wanted, Scope outer, int depth, String option) {
        if (dice.percent(88)) {
            return block(wanted, outer, depth, dice.of(Form.WEIGHTED), option);
        }
        Query first = block(exact(wanted), outer, depth, dice.of(Form.WEIGHTED), option);
        List<Query> others = dice.several(1, 2, () -> block(exact(wanted), outer, 0, dice.of(Form.WEIGHTED), ""));
        List<Piece> arms = new ArrayList<>(List.of(first.sql()));
        for (Query other : others) {
            // MySQL 8.4 can take a NULL for another value in INTERSECT and EXCEPT, and a write would store its mistake.
            String operator = mayWarn
                    ? dice.of(
                            "UNION",
                            "UNION",
                            "UNION ALL",
                            "UNION ALL",
                            "EXCEPT",
                            "EXCEPT ALL",
                            "INTERSECT",
                            "INTERSECT ALL")
                    : dice.of("UNION", "UNION ALL");
            Piece arm = dice.percent(20)
                    ? format("(%s)", limited(other, dice.between(1, 5)).sql())
                    : other.sql();
            arms.add(Piece.words(operator, arm).optional());
        }
        return new Query(
                Piece.join(" ", arms),
                first.columns(),
                first.rows() + others.stream().mapToDouble(Query::rows).sum());
    }

    private enum Form {
        PLAIN,
        DISTINCT,
        WINDOWED,
        GROUPED,
        TOTAL;

        static final List<Form> WEIGHTED =
                List.of(PLAIN, PLAIN, PLAIN, PLAIN, PLAIN, DISTINCT, WINDOWED, GROUPED, GROUPED, GROUPED, TOTAL);
    }

    private Query block(List<Family> families, Scope outer, int depth, Form form, String option) {
        List<Family> wanted = form == Form.DISTINCT ? exact(families) : families;
        int inputs = dice.of(
                depth > 1 ? List.of(1, 2, 2, 2, 3, 4) : depth == 1 ? List.of(1, 1, 2, 2, 3) : List.of(1, 1, 1, 2));
        Joins from = new Joins(dice, this, expressions, outer.rows(), inputs, depth);
        Scope scope = new Scope(from.scope().inputs(), from.scope().rows() * outer.rows());
        int inner = scope.rows() > 3000 || dice.percent(35) ? 0 : depth;
        Grouping grouping = new Grouping(dice, expressions, aggregates, scope, form == Form.GROUPED);
        List<Piece> items = new ArrayList<>();
        List<Source.Column> columns = new ArrayList<>();
        for (Family family : wanted) {
            Piece value = switch (form) {
                case PLAIN, DISTINCT -> expressions.value(family, scope, inner);
                case WINDOWED ->
                    scope.rows() < 3000 && dice.percent(60)
                            ? aggregates.window(family, scope)
                            : expressions.column(family, scope);
                case GROUPED, TOTAL -> grouping.item(family);
            };
            String name = name("c");
            items.add(format("%s AS %s", value, name).optional());
            columns.add(new Source.Column(name, family));
        }
        Piece sql = Piece.words(
                "SELECT",
                hinted && dice.percent(75) ? Hints.comment(dice, scope) : Piece.NOTHING,
                option,
                form == Form.DISTINCT ? format("DISTINCT").optional() : Piece.NOTHING,
                Piece.join(", ", items),
                "FROM",
                from.sql(),
                where(from, scope, outer, inner),
                grouping.clauses());
        return new Query(sql, columns, form == Form.TOTAL ? 1 : from.scope().rows());
    }

    private Piece where(Joins from, Scope scope, Scope outer, int depth) {
        List<Piece> conditions = new ArrayList<>(from.conditions());
        if (!outer.inputs().isEmpty()) {
            conditions.add(expressions.link(scope, outer, scope.rows() > 3000).optional());
        }
        if (dice.percent(conditions.isEmpty() ? 65 : 35)) {
            conditions.add(expressions.condition(scope, depth).optional());
        }
        for (Piece prose : scope.columns(DataType.PROSE::equals)) {
            if (scope.identity().isPresent() && dice.percent(30)) {
                conditions.add(format(
                                "MATCH (%s) AGAINST ('%s' IN BOOLEAN MODE)",
                                prose, dice.of("+apple", "pear -plum", "fig plu*"))
                        .optional());
            }
        }
        return conditions.isEmpty()
                ? Piece.NOTHING
                : format("WHERE %s", Piece.join(" AND ", conditions)).optional();
    }

    /** A select list as people write it, with stars and without aliases. */
    Piece unnamed(int depth) {
        Joins from = new Joins(dice, this, expressions, 1, dice.between(1, 3), depth);
        Scope scope = from.scope();
        int inner = scope.rows() > 3000 ? 0 : depth;
        List<Piece> items = new ArrayList<>(List.of(format(
                        dice.of("*", dice.of(scope.inputs()).alias() + ".*", "'x'", "1 + 1"))
                .optional()));
        items.addAll(dice.several(
                0,
                3,
                () -> expressions.value(dice.of(Family.WEIGHTED), scope, inner).optional()));
        if (dice.percent(10)) {
            items.add(format(dice.of(
                    "no_such_column",
                    "id",
                    "COUNT(*), " + scope.key(dice).text() + ", nowhere.k",
                    "(SELECT id, k FROM t1)")));
        }
        return Piece.words(
                "SELECT",
                hinted ? Hints.comment(dice, scope) : Piece.NOTHING,
                Piece.join(", ", items),
                "FROM",
                from.sql(),
                where(from, scope, Scope.NONE, inner));
    }
}
