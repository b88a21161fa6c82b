package io.shardgate.routing.planner;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.planner.analysis.BoundStatement;
import io.shardgate.routing.semantics.binding.BaseTable;
import io.shardgate.routing.semantics.binding.Bindings;
import io.shardgate.routing.semantics.binding.ColumnRef;
import io.shardgate.routing.semantics.binding.Condition;
import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.sql.syntax.Span;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Refuses full-text relevance on a sharded table: it depends on word frequencies over all shards. */
final class RefuseRelevance {
    private RefuseRelevance() {}

    static void check(BoundStatement statement) {
        Bindings bindings = statement.bindings();
        Stream<Expr> conditions = bindings.blocks().stream()
                .flatMap(block -> block.conditions().stream())
                .flatMap(Condition::conjunct);
        Stream<Expr> operands = bindings.nodes()
                .filter(node -> node instanceof Expr.And || node instanceof Expr.Or)
                .flatMap(node -> node.children().stream());
        Set<Span> filters = Stream.concat(conditions, operands).map(Expr::span).collect(Collectors.toSet());
        bindings.calls("MATCH").forEach(match -> {
            boolean sharded = match.children().stream()
                    .limit(1)
                    .flatMap(argument -> bindings.column(argument).flatMap(ColumnRef::origin).stream())
                    .map(column -> (BaseTable) column.relation())
                    .anyMatch(table ->
                            table.isSharded() && table.keyspace().shards().size() > 1);
            if (sharded && !(filters.contains(match.span()) && statement.mentions(match.span(), "BOOLEAN"))) {
                throw ErrorCode.UNSUPPORTED.error(
                        "full-text relevance on a sharded table; a MATCH .. IN BOOLEAN MODE filter works");
            }
        });
    }
}
