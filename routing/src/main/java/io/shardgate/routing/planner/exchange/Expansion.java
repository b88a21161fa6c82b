package io.shardgate.routing.planner.exchange;

import io.shardgate.routing.semantics.binding.Bindings;
import io.shardgate.routing.semantics.binding.ColumnRef;
import io.shardgate.routing.semantics.binding.Functions;
import io.shardgate.routing.semantics.binding.Output;
import io.shardgate.routing.sql.splice.Splice;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.syntax.Expr;
import java.util.Optional;

/** Rewrites a GROUP BY or ORDER BY key as SQL over the joined rows, where select-list aliases don't exist. */
final class Expansion {
    private Expansion() {}

    /** Empty if the key has a subquery, an aggregate, a window function or an alias of an alias. */
    static Optional<SqlTemplate> of(Expr key, SubPlan rows, ExchangePlanningContext planning) {
        return expand(key, rows, planning, planning.text(), 0);
    }

    private static Optional<SqlTemplate> expand(
            Expr key, SubPlan rows, ExchangePlanningContext planning, Splice text, int depth) {
        rows.spellIn(key.walk(), planning.bindings, text);
        for (Expr node : key.walk().toList()) {
            if (node instanceof Expr.Subquery
                    || Functions.isAggregate(node)
                    || (node instanceof Expr.Call call && call.over() != null)) {
                return Optional.empty();
            }
            Optional<Output> item = planning.bindings.alias(node);
            if (item.isPresent()) {
                ColumnRef column = item.get().column();
                Optional<SqlTemplate> meaning = column != null
                        ? Optional.of(SqlTemplate.of(rows.spell(column)))
                        : depth > 0
                                ? Optional.empty()
                                : expand(item.get().item().expr(), rows, planning, text, depth + 1);
                if (meaning.isEmpty()) {
                    return meaning;
                }
                text.replace(node.span(), meaning.get());
            }
        }
        return Optional.of(text.parenthesised(key.span()));
    }

    /** Constant keys must be left out: they have no effect, and MySQL would read an integer as a position. */
    static boolean isConstant(Expr key, Bindings bindings) {
        Expr meant = bindings.alias(key).map(output -> output.item().expr()).orElse(key);
        return meant.walk()
                .noneMatch(node -> node instanceof Expr.Column
                        || node instanceof Expr.Star
                        || node instanceof Expr.Call
                        || node instanceof Expr.Subquery);
    }
}
