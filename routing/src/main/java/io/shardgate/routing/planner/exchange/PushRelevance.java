package io.shardgate.routing.planner.exchange;

import static java.util.Objects.requireNonNull;

import io.shardgate.routing.plan.Plan;
import io.shardgate.routing.planner.analysis.BoundStatement;
import io.shardgate.routing.semantics.binding.BaseTable;
import io.shardgate.routing.semantics.binding.Bindings;
import io.shardgate.routing.semantics.binding.Block;
import io.shardgate.routing.semantics.binding.ColumnRef;
import io.shardgate.routing.semantics.binding.Output;
import io.shardgate.routing.semantics.binding.QueryTable;
import io.shardgate.routing.sql.splice.Splice;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.sql.syntax.Source;
import io.shardgate.routing.sql.syntax.Span;
import io.shardgate.routing.support.Lists;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** Pushes a MATCH on a derived table's columns into its query, towards the table with the full-text index. */
final class PushRelevance {
    private PushRelevance() {}

    static Optional<Plan.Rewrite> apply(BoundStatement statement) {
        Bindings bindings = statement.bindings();
        Splice text = statement.clientText();
        for (QueryTable table : bindings.queryTables().toList()) {
            // MySQL rejects a MATCH on a materialized derived table.
            if (table.origin() instanceof QueryTable.Derived(Source.Derived source)
                    && table.query().onlyBlock().filter(Block::isMergeable).isPresent()) {
                List<Expr> matches = Lists.filter(
                        Relevance.searching(table, bindings),
                        match -> Relevance.columnsOf(match).stream()
                                .allMatch(name -> origin(name, bindings).isPresent()));
                if (!matches.isEmpty()) {
                    push(matches, table, source, statement, text);
                    break;
                }
            }
        }
        return Plan.Rewrite.ifChanged(text, "MATCH moved into the derived table that it searches");
    }

    private static Optional<ColumnRef> origin(Expr name, Bindings bindings) {
        return bindings.column(name).flatMap(ColumnRef::origin);
    }

    private static void push(
            List<Expr> matches, QueryTable table, Source.Derived source, BoundStatement statement, Splice text) {
        Block outer = statement.bindings().blockOf(table);
        Block inner = table.query().arms().getFirst();
        List<SqlTemplate> items = Lists.map(matches, match -> item(match, inner, statement));
        Span last = inner.select().items().getLast().span();
        Span from = Span.token(last.isEmpty() ? inner.select().span().from() : last.to());
        text.replace(from, last.isEmpty() ? "SELECT *," : ",", SqlTemplate.join(",", items), "FROM");
        if (!source.columns().isEmpty()) {
            text.replace(
                    Span.token(source.span().to() - 1),
                    matches.stream().map(Relevance::columnName).collect(Collectors.joining(", ", ", ", ")")));
        }
        matches.forEach(match -> text.replace(match.span(), Relevance.value(match, table, outer)));
        // Expand stars, which would otherwise select the added columns too.
        outer.stars()
                .forEach((star, outputs) -> text.replace(
                        star,
                        Lists.join(
                                ", ",
                                outputs,
                                output -> requireNonNull(output.column()).qualified())));
    }

    private static SqlTemplate item(Expr match, Block inner, BoundStatement statement) {
        Bindings bindings = statement.bindings();
        Splice text = statement.clientText();
        for (Expr name : Relevance.columnsOf(match)) {
            Output output =
                    inner.outputs().get(bindings.column(name).orElseThrow().index());
            text.replace(name.span(), requireNonNull(output.column()).qualified());
        }
        BaseTable searched = (BaseTable)
                origin(match.children().getFirst(), bindings).orElseThrow().relation();
        return Relevance.item(match, searched, text);
    }
}
