package io.shardgate.routing.planner.exchange;

import io.shardgate.routing.semantics.binding.Bindings;
import io.shardgate.routing.semantics.binding.Block;
import io.shardgate.routing.semantics.binding.ColumnRef;
import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.sql.syntax.Query;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** What a block groups its rows by: its GROUP BY, or else the items of its DISTINCT. */
final class GroupKeys {
    private GroupKeys() {}

    /** The key expressions, with positions and aliases replaced by their select items. A star is left out. */
    static List<Expr> expressions(Block block, Bindings bindings) {
        Stream<Expr> keys = block.isGrouped()
                ? block.select().groupBy().stream()
                : block.select().items().stream().map(Query.Item::expr);
        return keys.map(key ->
                        bindings.alias(key).map(output -> output.item().expr()).orElse(key))
                .filter(key -> !(key instanceof Expr.Star))
                .toList();
    }

    /** The keys that are plain columns. */
    static List<ColumnRef> columns(Block block, Bindings bindings) {
        return block.isGrouped()
                ? bindings.columns(block.select().groupBy()).distinct().toList()
                : block.outputColumns().distinct().toList();
    }

    /** Every column that the keys depend on. */
    static List<ColumnRef> columnsNamed(Block block, Bindings bindings) {
        Stream<ColumnRef> inside = expressions(block, bindings).stream()
                .flatMap(Expr::walk)
                .flatMap(node -> bindings.column(node).stream());
        return Stream.concat(columns(block, bindings).stream(), inside)
                .distinct()
                .toList();
    }

    /** The key columns of each stage that brings rows together: GROUP BY, each window's PARTITION BY, DISTINCT. */
    static List<List<ColumnRef>> ofEveryStage(Block block, Bindings bindings) {
        List<List<ColumnRef>> stages = new ArrayList<>();
        if (block.isGrouped()) {
            stages.add(block.select().rollup() ? List.of() : columns(block, bindings));
        }
        block.windows()
                .forEach(window ->
                        stages.add(bindings.columns(window.partitionBy()).toList()));
        if (block.select().distinct()) {
            stages.add(block.outputColumns().toList());
        }
        return stages;
    }
}
