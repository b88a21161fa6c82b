package io.shardgate.routing.planner.exchange;

import io.shardgate.routing.semantics.binding.BaseTable;
import io.shardgate.routing.semantics.binding.Bindings;
import io.shardgate.routing.semantics.binding.Block;
import io.shardgate.routing.semantics.binding.Functions;
import io.shardgate.routing.semantics.binding.Relation;
import io.shardgate.routing.sql.splice.Splice;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.sql.syntax.Query;
import io.shardgate.vschema.key.ColumnType;
import java.util.List;
import java.util.function.Predicate;

/** MATCH needs a full-text index, which copies lack. So shards evaluate it on the table, and send it as a column. */
final class Relevance {
    static final ColumnType TYPE = new ColumnType("double", "double", false, 0, 0, 0, null, null);

    private Relevance() {}

    /** The MATCH calls on a relation. MySQL allows them only in the relation's own block. */
    static List<Expr> searching(Relation relation, Bindings bindings) {
        Predicate<Expr> isOwn =
                name -> bindings.isColumn(name, column -> column.relation().equals(relation));
        return bindings.blockOf(relation)
                .nodes()
                .filter(node ->
                        Functions.is(node, "MATCH") && columnsOf(node).stream().allMatch(isOwn))
                .toList();
    }

    static List<Expr> columnsOf(Expr match) {
        return match.children().subList(0, match.children().size() - 1);
    }

    /** Whether every MATCH of the block is in a pushed-down filter, and so is evaluated before any rows move. */
    static boolean onlyFiltersTables(Block block, ExchangePlanningContext planning) {
        return block.nodes()
                .filter(node -> Functions.is(node, "MATCH"))
                .allMatch(match -> block.baseTables()
                        .filter(table -> !block.isNullable(table))
                        .flatMap(table -> new PushFilters(planning, table).own().stream())
                        .anyMatch(filter -> filter.span().contains(match.span())));
    }

    static String columnName(Expr match) {
        return "_shardgate_match_" + match.span().from();
    }

    /** The name of the column that carries the MATCH's value. It is NULL in a NULL-extended row. */
    static String column(Expr match, Relation relation) {
        return SqlTemplate.quote(relation.name()) + "." + columnName(match);
    }

    /** The SQL that replaces the MATCH once the relation has the column that carries its value. */
    static String value(Expr match, Relation relation, Block block) {
        String column = column(match, relation);
        Query.Clause having = block.select().having();
        if (having != null
                && having.span().contains(match.span())
                && block.aggregates().stream().noneMatch(call -> call.span().contains(match.span()))) {
            // HAVING sees a column that isn't selected only through an aggregate or a subquery.
            column = block.isGrouped() ? "MAX(" + column + ")" : "(SELECT " + column + " FROM DUAL WHERE TRUE)";
        }
        // ANY_VALUE satisfies ONLY_FULL_GROUP_BY, which can't know that the column depends on the searched text.
        return "ANY_VALUE(IF(%s IS NULL, 0e0, %<s))".formatted(column);
    }

    /** The MATCH as a select item. Relevance isn't comparable across shards, so a sharded table gives only 0 or 1. */
    static SqlTemplate item(Expr match, BaseTable searched, Splice text) {
        boolean filters = searched.isSharded() && searched.keyspace().shards().size() > 1;
        return SqlTemplate.of(text.text(match.span()), (filters ? "AND TRUE AS " : "AS ") + columnName(match));
    }
}
