package io.shardgate.integration.random;

import static io.shardgate.integration.random.Piece.format;

import java.util.List;

/** The GROUP BY and HAVING of one block, and the select items that they allow. */
final class Grouping {
    private final Dice dice;
    private final Expressions expressions;
    private final Aggregates aggregates;
    private final Scope scope;
    private final boolean rollup;
    private final List<Key> keys;

    private record Key(Piece sql, Family family) {}

    Grouping(Dice dice, Expressions expressions, Aggregates aggregates, Scope scope, boolean hasKeys) {
        this.dice = dice;
        this.expressions = expressions;
        this.aggregates = aggregates;
        this.scope = scope;
        this.rollup = hasKeys && dice.percent(12);
        this.keys = hasKeys ? dice.several(1, 2, this::key).stream().distinct().toList() : List.of();
    }

    private Key key() {
        Family family = dice.of(Family.WEIGHTED);
        if (rollup || family == Family.OPAQUE) {
            return new Key(scope.key(dice), Family.INTEGER);
        }
        return new Key(expressions.groupKey(family, scope), family);
    }

    Piece item(Family family) {
        List<Piece> shown = keys.stream()
                .filter(key -> key.family() == family.exact())
                .map(Key::sql)
                .toList();
        if (!shown.isEmpty() && dice.percent(60)) {
            return rollup && dice.percent(20) ? format("GROUPING(%s)", dice.of(shown)) : dice.of(shown);
        }
        Piece aggregate = aggregates.aggregate(family, scope);
        if (family == Family.WIDE && !keys.isEmpty() && !rollup && dice.percent(40)) {
            return format("RANK() OVER (ORDER BY %s)", aggregate).or(aggregate);
        }
        return family == Family.INTEGER && dice.percent(15)
                ? format("(%s + COUNT(*))", aggregate).or(aggregate)
                : aggregate;
    }

    Piece clauses() {
        if (keys.isEmpty()) {
            return Piece.NOTHING;
        }
        Family family = dice.of(List.of(Family.INTEGER, Family.INTEGER, Family.DECIMAL, Family.TEXT));
        Piece tested = family == Family.DECIMAL && dice.percent(40)
                ? format("AVG(%s)", scope.key(dice))
                : aggregates.aggregate(family, scope);
        return Piece.words(
                "GROUP BY",
                Piece.join(", ", keys.stream().map(key -> key.sql().optional()).toList()),
                rollup ? format("WITH ROLLUP").optional() : Piece.NOTHING,
                dice.percent(30)
                        ? format("HAVING %s", expressions.comparedWithConstant(tested, family))
                                .optional()
                        : Piece.NOTHING);
    }
}
