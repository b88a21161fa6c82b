package io.shardgate.routing.planner.exchange;

import io.shardgate.routing.plan.Plan;
import io.shardgate.routing.planner.analysis.BoundStatement;
import io.shardgate.routing.semantics.binding.BaseTable;
import io.shardgate.routing.semantics.binding.Bindings;
import io.shardgate.routing.sql.splice.Splice;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.sql.syntax.Span;
import java.util.Optional;

/** Aliases {@code a.t} and {@code b.t} in one FROM: shard SQL has no keyspace names to tell the two apart. */
final class AliasNamesakes {
    private AliasNamesakes() {}

    static Optional<Plan.Rewrite> apply(BoundStatement statement) {
        Bindings bindings = statement.bindings();
        Splice text = statement.clientText();
        for (BaseTable table : bindings.tables()) {
            boolean hasNamesake = bindings.blockOf(table).relations().stream()
                    .anyMatch(other -> other instanceof BaseTable twin
                            && twin.name().equals(table.name())
                            && !twin.keyspace().equals(table.keyspace()));
            if (hasNamesake && table.source().alias() == null) {
                String alias = SqlTemplate.quote(table.keyspace().name() + "_" + table.name());
                Span name = table.source().name().span();
                text.replace(name, name, "AS " + alias);
                bindings.blockOf(table).nodes().forEach(node -> {
                    if (node instanceof Expr.Star star
                            && table.keyspace().name().equals(star.keyspace())
                            && table.name().equals(star.table())) {
                        text.replace(star.span(), alias + ".*");
                    }
                });
                bindings.nodes()
                        .forEach(node -> bindings.column(node)
                                .filter(column -> column.relation().equals(table)
                                        && bindings.alias(node).isEmpty())
                                .ifPresent(column -> text.replace(
                                        node.span(), alias + "." + SqlTemplate.quote(((Expr.Column) node).name()))));
            }
        }
        return Plan.Rewrite.ifChanged(text, "aliases for tables of the same name");
    }
}
