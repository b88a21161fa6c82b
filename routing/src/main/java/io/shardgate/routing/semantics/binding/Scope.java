package io.shardgate.routing.semantics.binding;

import io.shardgate.routing.sql.syntax.Expr;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Where a name is looked for, from one place in a block. */
record Scope(
        Block block, Namespace names, Place place, @Nullable Scope outer) {
    /** Decides how the block's select items compete with its tables' columns, and whether it can aggregate there. */
    enum Place {
        /** FROM, WHERE and a write's clauses, which see no items. */
        ROWS,
        /** The select list, which sees none either. */
        ITEM,
        /** A column beats an item. */
        GROUP_BY,
        /** As GROUP BY: expressions in ORDER BY, windows, aggregates in HAVING, and subqueries in the select list. */
        RESULT,
        /** A bare name in ORDER BY, where an item beats a column. */
        SORT_KEY,
        /** Sees only the items and the grouping columns. */
        HAVING;

        boolean seesItems() {
            return this != ROWS && this != ITEM;
        }

        boolean allowsAggregates() {
            return this != ROWS && this != GROUP_BY;
        }
    }

    Scope at(Place other) {
        return new Scope(block, names, other, outer);
    }

    /**
     * Records what a name means, and returns the block in which it was found.
     *
     * @param aggregate the block in which the innermost aggregate around the name is written
     */
    Optional<Block> resolve(Expr.Column name, @Nullable Block aggregate, Bindings bindings) {
        if (place == Place.HAVING) {
            return resolveAfterGrouping(name, bindings);
        }
        for (Scope scope = this; scope != null; scope = scope.outer) {
            List<ColumnRef> columns = scope.names.find(name);
            boolean aggregated = aggregate != null && aggregate.depth() >= scope.block.depth();
            if (scope.place == Place.HAVING && !aggregated && columns.size() == 1) {
                // MySQL starts again, as if the name were written in a HAVING itself.
                return resolveAfterGrouping(name, bindings);
            }
            Optional<Output> item = scope.place.seesItems() ? scope.itemNamed(name) : Optional.empty();
            if (item.isPresent() && (columns.size() != 1 || scope.place == Place.SORT_KEY)) {
                bindings.aliases.put(name.span(), item.get());
                return Optional.of(scope.block);
            }
            if (!columns.isEmpty()) {
                return bind(name, columns, bindings);
            }
        }
        return bind(name, List.of(), bindings);
    }

    /** A grouping column beats an item, and an item any other column, which only the blocks around this one offer. */
    private Optional<Block> resolveAfterGrouping(Expr.Column name, Bindings bindings) {
        for (Scope scope = this; scope != null; scope = scope.outer) {
            List<ColumnRef> columns = scope.names.find(name);
            boolean own = scope.block.equals(block);
            if (own || scope.place.seesItems()) {
                List<ColumnRef> grouping = scope.groupingAmong(columns, bindings);
                Optional<Output> item = scope.itemNamed(name);
                if (item.isPresent() && (scope.place != Place.HAVING || grouping.isEmpty())) {
                    bindings.aliases.put(name.span(), item.get());
                    return Optional.of(scope.block);
                }
                List<ColumnRef> offered = grouping.isEmpty()
                        ? scope.block
                                .outputColumns()
                                .filter(columns::contains)
                                .distinct()
                                .toList()
                        : grouping;
                if (!offered.isEmpty()) {
                    return bind(name, offered, bindings);
                }
            }
            if (!own && !columns.isEmpty() && !(scope.place == Place.HAVING && scope.block.isGrouped())) {
                return bind(name, columns, bindings);
            }
            // A copy without a column that is passed over could send MySQL's search another way.
            scope.block.columnsUsed.addAll(columns);
        }
        return bind(name, List.of(), bindings);
    }

    private Optional<Block> bind(Expr.Column name, List<ColumnRef> candidates, Bindings bindings) {
        block.columnsUsed.addAll(candidates);
        if (candidates.size() != 1) {
            bindings.unresolved.add(name);
            return Optional.empty();
        }
        bindings.columns.put(name.span(), candidates.getFirst());
        return Optional.of(bindings.blockOf(candidates.getFirst().relation()));
    }

    private Optional<Output> itemNamed(Expr.Column name) {
        // MySQL takes the first expression of that name, and a plain column only when there is none.
        return block.outputs.stream()
                .filter(output -> name.table() == null && output.name().equalsIgnoreCase(name.name()))
                .min(Comparator.comparing(output -> output.column() != null));
    }

    private List<ColumnRef> groupingAmong(List<ColumnRef> columns, Bindings bindings) {
        return block.select().groupBy().stream()
                .flatMap(key -> bindings.column(key).stream())
                .filter(columns::contains)
                .distinct()
                .toList();
    }

    /**
     * The block that an aggregate written here collapses: the outermost that can aggregate, up to the nearest whose
     * names it uses. One without names stays here if it may.
     */
    Block aggregating(Set<Block> named) {
        if (place.allowsAggregates() && outwards().noneMatch(scope -> named.contains(scope.block))) {
            return block;
        }
        Block owner = block;
        for (Scope scope : outwards().toList()) {
            owner = scope.place.allowsAggregates() ? scope.block : owner;
            if (named.contains(scope.block)) {
                break;
            }
        }
        return owner;
    }

    /** This scope, then those around it. */
    Stream<Scope> outwards() {
        return Stream.iterate(this, Objects::nonNull, Scope::outer);
    }
}
