package io.shardgate.routing.planner.write;

import io.shardgate.routing.plan.Plan;
import io.shardgate.routing.planner.analysis.BoundStatement;
import io.shardgate.routing.semantics.binding.BaseTable;
import io.shardgate.routing.semantics.binding.Bindings;
import io.shardgate.routing.semantics.binding.Block;
import io.shardgate.routing.sql.splice.Splice;
import io.shardgate.routing.sql.syntax.Locking;
import io.shardgate.routing.sql.syntax.Query;
import io.shardgate.routing.sql.syntax.Span;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Adds FOR SHARE to the queries inside a write. MySQL runs such a query as a locking read of the latest rows, but an
 * exchange sends it to a shard as a SELECT of its own, which would read a snapshot.
 */
final class LockSources {
    private LockSources() {}

    static Optional<Plan.Rewrite> apply(BoundStatement statement) {
        Bindings bindings = statement.bindings();
        Splice splice = statement.clientText();
        Stream.concat(bindings.insertedQuery().stream(), bindings.nestedQueries())
                .forEach(query -> query.arms().stream()
                        .filter(arm -> arm.locking().isEmpty()
                                && arm.relations().stream().anyMatch(BaseTable.class::isInstance))
                        .forEach(arm -> lock(statement, arm, query.onlyBlock().isPresent(), splice)));
        return Plan.Rewrite.ifChanged(splice, "its queries as locking reads");
    }

    private static void lock(BoundStatement statement, Block block, boolean alone, Splice splice) {
        Span select = block.select().span();
        Query.Limit limit = block.limit();
        Span end = limit != null
                ? limit.span()
                : block.orderBy().isEmpty() ? select : block.orderBy().getLast().span();
        // An arm of a set operation needs parentheses for the clause. One with ORDER BY or LIMIT has them already.
        boolean encloses = !alone && end.equals(select);
        Span first = Span.token(select.from());
        // Drop HIGH_PRIORITY: MySQL counts it as a second locking clause, and InnoDB ignores it.
        IntStream.range(select.from(), block.select().items().getFirst().span().from())
                .filter(index -> statement.tokens().is(index, "HIGH_PRIORITY"))
                .forEach(index -> splice.remove(Span.token(index)));
        Span last = Span.token(end.to() - 1);
        if (encloses) {
            splice.replace(first, "(", first);
        }
        splice.replace(last, last, block.lockingClause(Locking.FOR_SHARE) + (encloses ? ")" : ""));
    }
}
