package io.shardgate.routing.planner.exchange;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.Plan;
import io.shardgate.routing.planner.analysis.BoundStatement;
import io.shardgate.routing.semantics.binding.BaseTable;
import io.shardgate.routing.semantics.binding.Bindings;
import io.shardgate.routing.semantics.binding.Block;
import io.shardgate.routing.semantics.binding.BoundQuery;
import io.shardgate.routing.semantics.binding.ColumnRef;
import io.shardgate.routing.semantics.binding.QueryTable;
import io.shardgate.routing.sql.splice.Splice;
import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.sql.syntax.Query;
import io.shardgate.routing.sql.syntax.Span;
import java.util.Collections;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Works around three faults of MySQL 8.4 in INTERSECT and EXCEPT. Two depend on row order, which sharding changes: (1)
 * a derived table stores a NULL operand in a NOT NULL column as the previous row's value; (2) a correlated ALL
 * operation that is left amid duplicates returns the rest of them in its next execution. Appending a set operation with
 * an empty operand avoids both. (3) IN, ANY and ALL push their comparison into each operand, where a NULL matches rows
 * that the operation should remove. Wrapping the operation in a derived table prevents that.
 */
public final class GuardSetOperations {
    private enum Nulls {
        NEVER,
        POSSIBLE,
        UNKNOWN
    }

    private GuardSetOperations() {}

    public static Optional<Plan.Rewrite> apply(BoundStatement statement) {
        // Rewrite one operation in each pass, because operations may be nested.
        Stream<QueryTable> tables = statement.bindings().queryTables();
        return tables.flatMap(table -> rewrite(table, statement).stream()).findFirst();
    }

    private static Optional<Plan.Rewrite> rewrite(QueryTable table, BoundStatement statement) {
        return isComparedWithEachOperand(table)
                ? Optional.of(enclose(table, statement))
                : guard(table, statement.bindings()).map(operator -> append(operator, table, statement));
    }

    /** Whether IN, ANY or ALL pushes into the operands. One with a LIMIT is left alone, for MySQL to refuse. */
    private static boolean isComparedWithEachOperand(QueryTable table) {
        return table.isSubquery(Expr.Use.SET)
                && !hasLimit(table.query().query())
                && table.query().operations().stream()
                        .anyMatch(operation -> operation.operator() != Query.SetOperator.UNION);
    }

    private static boolean hasLimit(Query query) {
        return query.limit() != null || hasLimit(query.body());
    }

    private static boolean hasLimit(Query.Body body) {
        return switch (body) {
            case Query.SetOperation operation -> hasLimit(operation.left()) || hasLimit(operation.right());
            case Query.Nested nested -> hasLimit(nested.query());
            default -> false;
        };
    }

    private static Plan.Rewrite enclose(QueryTable table, BoundStatement statement) {
        Span query = table.query().query().span();
        String columns = IntStream.range(0, table.columns().size())
                .mapToObj(position -> "c" + position)
                .collect(Collectors.joining(", "));
        Splice splice = statement.clientText();
        splice.replace(query, "SELECT * FROM (", query, ") AS operation (" + columns + ")");
        return new Plan.Rewrite(splice.statement(), "a guard for a set operation");
    }

    private static Plan.Rewrite append(String operator, QueryTable table, BoundStatement statement) {
        Span body = table.query().query().body().span();
        String nulls = String.join(", ", Collections.nCopies(table.columns().size(), "NULL"));
        Splice splice = statement.clientText();
        splice.replace(body, body, operator + " SELECT " + nulls + " WHERE FALSE");
        return new Plan.Rewrite(splice.statement(), "a guard for a set operation");
    }

    private static Optional<String> guard(QueryTable table, Bindings bindings) {
        BoundQuery query = table.query();
        Query.SetOperation last = lastOperation(query.query().body());
        if (last == null) {
            return Optional.empty();
        }
        boolean isUnion = last.operator() == Query.SetOperator.UNION;
        boolean repeatsDuplicates = (last.all() || isUnion)
                && query.operations().stream()
                        .anyMatch(operation -> operation.all() && operation.operator() != Query.SetOperator.UNION)
                && bindings.isCorrelated(query);
        if (!(table.origin() instanceof QueryTable.Subquery(Expr.Subquery subquery))) {
            return !isUnion && (repeatsDuplicates || mixesNulls(query)) ? Optional.of("UNION ALL") : Optional.empty();
        }
        if (repeatsDuplicates && query.query().limit() != null) {
            throw ErrorCode.UNSUPPORTED.error("LIMIT on a correlated INTERSECT ALL or EXCEPT ALL across shards");
        }
        // A scalar subquery is always read to its end. IN and EXISTS ignore duplicates, so EXCEPT is harmless.
        return repeatsDuplicates && subquery.use() != Expr.Use.SCALAR ? Optional.of("EXCEPT") : Optional.empty();
    }

    private static Query.@Nullable SetOperation lastOperation(Query.Body body) {
        return switch (body) {
            case Query.SetOperation operation -> operation;
            case Query.Nested nested -> lastOperation(nested.query().body());
            default -> null;
        };
    }

    private static boolean mixesNulls(BoundQuery query) {
        return IntStream.range(0, query.columnNames().size()).anyMatch(position -> {
            Set<Nulls> kinds =
                    query.arms().stream().map(arm -> nulls(arm, position)).collect(Collectors.toSet());
            return kinds.size() > 1 || kinds.contains(Nulls.UNKNOWN);
        });
    }

    private static Nulls nulls(Block arm, int position) {
        ColumnRef column =
                position < arm.outputs().size() ? arm.outputs().get(position).column() : null;
        if (column == null || !(column.relation() instanceof BaseTable)) {
            return Nulls.UNKNOWN;
        }
        if (column.stored().orElseThrow().nullable()) {
            return Nulls.POSSIBLE;
        }
        return arm.isNullable(column.relation()) || arm.isGrouped() ? Nulls.UNKNOWN : Nulls.NEVER;
    }
}
