package io.shardgate.routing.planner.exchange;

import io.shardgate.routing.plan.Plan;
import io.shardgate.routing.planner.analysis.BoundStatement;
import io.shardgate.routing.semantics.binding.BaseTable;
import io.shardgate.routing.semantics.binding.Bindings;
import io.shardgate.routing.semantics.binding.Block;
import io.shardgate.routing.semantics.binding.ColumnRef;
import io.shardgate.routing.semantics.binding.Condition;
import io.shardgate.routing.semantics.catalog.IndexSchema;
import io.shardgate.routing.sql.splice.Splice;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.support.Lists;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Rewrites a MATCH on a written table as a subquery on that table, as its working copy has no full-text index. */
final class LookUpRelevance {
    private LookUpRelevance() {}

    static Optional<Plan.Rewrite> apply(BoundStatement statement) {
        Splice text = statement.clientText();
        for (BaseTable table : statement.writtenTables()) {
            if (table.isSharded() || table.isReference()) {
                Relevance.searching(table, statement.bindings()).stream()
                        .filter(match -> !filtersAlone(match, table, statement.bindings()))
                        .forEach(match -> text.replace(match.span(), lookUp(match, table, statement)));
            }
        }
        return Plan.Rewrite.ifChanged(text, "MATCH on a written table, read beforehand");
    }

    /** Whether the MATCH is in a single-table filter, which shards evaluate as they fill the working copy. */
    private static boolean filtersAlone(Expr match, BaseTable table, Bindings bindings) {
        Block block = bindings.blockOf(table);
        return block.conditions().stream()
                .anyMatch(condition -> condition.test() instanceof Condition.Holds(Expr conjunct)
                        && conjunct.span().contains(match.span())
                        && condition.filters().contains(table)
                        && Conjunct.subqueriesOf(conjunct, bindings).isEmpty()
                        && Conjunct.of(conjunct, block, bindings).isWithin(List.of(table)));
    }

    private static SqlTemplate lookUp(Expr match, BaseTable table, BoundStatement statement) {
        List<String> keys = new ArrayList<>();
        List<String> sameRow = new ArrayList<>();
        for (String column : keyOf(match, table, statement.bindings())) {
            String name = "_shardgate_key_" + keys.size();
            keys.add(column + " AS " + name);
            sameRow.add(name + " <=> " + column);
        }
        Splice text = statement.clientText();
        // The LIMIT makes MySQL materialize the derived table. Otherwise a write may not read its own table.
        return SqlTemplate.of(
                "IFNULL((SELECT " + Relevance.columnName(match) + " FROM (SELECT " + String.join(", ", keys) + ",",
                Relevance.item(match, table, text),
                "FROM",
                text.text(table.source().span()),
                "LIMIT " + Long.MAX_VALUE + ") AS _shardgate_scores WHERE " + String.join(" AND ", sameRow)
                        + " LIMIT 1), 0e0)");
    }

    /** The columns that identify a row: the primary key, or else the searched text, which fixes the relevance. */
    private static List<String> keyOf(Expr match, BaseTable table, Bindings bindings) {
        Optional<IndexSchema> key = table.schema().primaryKey();
        return key.isPresent()
                ? Lists.map(table.columns(key.get()), ColumnRef::qualified)
                : Lists.map(
                        Relevance.columnsOf(match),
                        name -> "CAST(" + bindings.column(name).orElseThrow().qualified() + " AS BINARY)");
    }
}
