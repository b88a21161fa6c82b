package io.shardgate.routing.semantics.binding;

import io.shardgate.routing.sql.syntax.Expr;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The columns that a FROM clause, or a part of one, brings into scope.
 *
 * @param columns the columns that an unqualified name or a star can mean, in the star's order
 * @param nullable the relations on the inner side of an outer join
 */
record Namespace(List<Relation> relations, List<ColumnRef> columns, Set<Relation> nullable) {
    static final Namespace EMPTY = new Namespace(List.of(), List.of(), Set.of());

    static Namespace of(Relation relation) {
        return new Namespace(List.of(relation), relation.columns(), Set.of());
    }

    Namespace plus(Namespace other) {
        return new Namespace(
                Stream.concat(relations.stream(), other.relations.stream()).toList(),
                Stream.concat(columns.stream(), other.columns.stream()).toList(),
                Stream.concat(nullable.stream(), other.nullable.stream()).collect(Collectors.toUnmodifiableSet()));
    }

    Namespace madeNullable() {
        return new Namespace(relations, columns, Set.copyOf(relations));
    }

    List<ColumnRef> find(Expr.Column name) {
        return columnsOf(name.keyspace(), name.table()).stream()
                .filter(column -> column.name().equalsIgnoreCase(name.name()))
                .toList();
    }

    /** The columns of the relation that a qualifier names, or all without a qualifier. */
    List<ColumnRef> columnsOf(@Nullable String keyspace, @Nullable String table) {
        if (table == null) {
            return columns;
        }
        return relations.stream()
                .filter(relation -> relation.name().equals(table) && (keyspace == null || isIn(relation, keyspace)))
                .flatMap(relation -> relation.columns().stream())
                .toList();
    }

    private static boolean isIn(Relation relation, String keyspace) {
        return relation instanceof BaseTable table
                && (keyspace.equals(table.source().name().keyspace())
                        || keyspace.equals(table.keyspace().name()));
    }
}
