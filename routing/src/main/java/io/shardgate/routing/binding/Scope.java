package io.shardgate.routing.binding;

import io.shardgate.routing.syntax.Expr;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Where a name is looked for, from one place in a block. */
record Scope(
        Block block,
        Namespace names,
        Aliases aliases,
        @Nullable Scope outer) {
    /** How the block's select items compete with its tables' columns. */
    enum Aliases {
        /** WHERE, ON and the select list. */
        HIDDEN,
        /** GROUP BY, expressions in ORDER BY, aggregates' arguments, and subqueries in the select list. */
        LAST,
        /** A bare name in ORDER BY. */
        FIRST,
        /** HAVING, where only a grouping column beats a select item. */
        AFTER_GROUPING
    }

    Scope with(Aliases other) {
        return new Scope(block, names, other, outer);
    }

    /** Records what a name means, in this scope or the nearest around it that knows the name. */
    void resolve(Expr.Column name, Bindings bindings) {
        for (Scope scope = this; scope != null; scope = scope.outer) {
            List<ColumnRef> columns = scope.names.find(name);
            Optional<Output> item = scope.itemNamed(name);
            if (item.isPresent() && (columns.isEmpty() || scope.prefersItemTo(columns, bindings))) {
                bindings.aliases.put(name.span(), item.get());
                return;
            }
            block.columnsUsed.addAll(columns);
            if (columns.size() == 1) {
                bindings.columns.put(name.span(), columns.getFirst());
                return;
            }
            if (columns.size() > 1) {
                break;
            }
        }
        bindings.unresolved.add(name);
    }

    private Optional<Output> itemNamed(Expr.Column name) {
        if (aliases == Aliases.HIDDEN || name.table() != null) {
            return Optional.empty();
        }
        // MySQL takes the first expression of that name, and a plain column only when there is none.
        return block.outputs.stream()
                .filter(output -> output.name().equalsIgnoreCase(name.name()))
                .min(Comparator.comparing(output -> output.column() != null));
    }

    private boolean prefersItemTo(List<ColumnRef> columns, Bindings bindings) {
        return switch (aliases) {
            case HIDDEN -> false;
            case LAST -> columns.size() > 1;
            case FIRST -> true;
            case AFTER_GROUPING ->
                columns.size() > 1
                        || block.select().groupBy().stream()
                                .noneMatch(key -> bindings.column(key).equals(Optional.of(columns.getFirst())));
        };
    }
}
