package io.shardgate.routing.semantics.binding;

import io.shardgate.routing.sql.syntax.Expr;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The names that are visible from one clause of a block, following MySQL's rules of name resolution. */
record Scope(
        Block block, Namespace names, Place place, @Nullable Scope outer) {
    /** The kind of clause. It decides whether an alias or a column wins a name, and if aggregates are allowed. */
    enum Place {
        /** FROM, WHERE and a write's clauses, where select-list aliases are not visible. */
        ROWS,
        /** The select list, where aliases are not visible either. */
        ITEM,
        /** A column wins over an alias of the same name. */
        GROUP_BY,
        /** Resolves as GROUP BY does: ORDER BY expressions, windows, aggregates in HAVING, select-list subqueries. */
        RESULT,
        /** A bare name in ORDER BY, where an alias wins over a column. */
        SORT_KEY,
        /** Only the select items and the grouping columns are visible. */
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
     * Records what a name refers to, and returns the block in which it was found.
     *
     * @param aggregate the block that contains the innermost aggregate call around the name, if any
     */
    Optional<Block> resolve(Expr.Column name, @Nullable Block aggregate, Bindings bindings) {
        if (place == Place.HAVING) {
            return resolveAfterGrouping(name, bindings);
        }
        for (Scope scope = this; scope != null; scope = scope.outer) {
            List<ColumnRef> columns = scope.names.find(name);
            boolean aggregated = aggregate != null && aggregate.depth() >= scope.block.depth();
            if (scope.place == Place.HAVING && !aggregated && columns.size() == 1) {
                // MySQL then resolves the name again, as if it were written directly in a HAVING.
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

    /** Resolves as in HAVING: a grouping column first, then a select item, then a column of an outer block. */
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
            // Count skipped columns as used: if a temporary copy lacked one, MySQL could resolve the name differently.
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
        // Among select items of one name, MySQL prefers the first expression to any plain column.
        return block.outputs.stream()
                .filter(output -> name.table() == null && output.name().equalsIgnoreCase(name.name()))
                .min(Comparator.comparing(output -> output.column() != null));
    }

    private List<ColumnRef> groupingAmong(List<ColumnRef> columns, Bindings bindings) {
        return bindings.columns(block.select().groupBy())
                .filter(columns::contains)
                .distinct()
                .toList();
    }

    /**
     * The block that computes an aggregate written in this scope: the outermost that allows aggregates, no further out
     * than the nearest block whose columns the aggregate uses. COUNT(*) stays in this block if allowed here.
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
