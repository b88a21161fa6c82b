package io.shardgate.routing.planner.exchange;

import io.shardgate.routing.plan.Plan;
import io.shardgate.routing.planner.analysis.BoundStatement;
import io.shardgate.routing.semantics.binding.Block;
import io.shardgate.routing.semantics.binding.Conjuncts;
import io.shardgate.routing.semantics.binding.Functions;
import io.shardgate.routing.sql.splice.Splice;
import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.sql.syntax.Span;
import java.util.Optional;

/** Adds an ORDER BY for the order in which MySQL returns a natural-language search: most relevant first. */
public final class SortByRelevance {
    private SortByRelevance() {}

    public static Optional<Plan.Rewrite> apply(BoundStatement statement) {
        Splice text = statement.clientText();
        for (Block block : statement.bindings().blocks()) {
            boolean orderShows = block.limit() != null
                    || statement.bindings().root().onlyBlock().equals(Optional.of(block));
            if (orderShows && isUnsorted(block)) {
                Span last = Span.token(block.select().span().to() - 1);
                search(block, statement)
                        .ifPresent(match ->
                                text.replace(last, text.text(last), "ORDER BY", text.text(match.span()), "DESC"));
            }
        }
        return Plan.Rewrite.ifChanged(text, "a full-text search sorted by relevance");
    }

    private static boolean isUnsorted(Block block) {
        return !block.outputs().isEmpty()
                && block.orderBy().isEmpty()
                && !block.isGrouped()
                && !block.select().distinct()
                && block.windows().isEmpty();
    }

    /** The MATCH in WHERE to sort by. One with a subquery is skipped, as its repeat might search for other words. */
    private static Optional<Expr> search(Block block, BoundStatement statement) {
        return Conjuncts.of(block.select().where()).stream()
                .filter(conjunct -> Functions.is(conjunct, "MATCH")
                        && !statement.mentions(conjunct.span(), "BOOLEAN")
                        && conjunct.walk().noneMatch(Expr.Subquery.class::isInstance))
                .findFirst();
    }
}
