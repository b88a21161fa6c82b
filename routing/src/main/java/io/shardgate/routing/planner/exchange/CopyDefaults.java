package io.shardgate.routing.planner.exchange;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.shardgate.routing.plan.CopyLayout;
import io.shardgate.routing.plan.Placeholders;
import io.shardgate.routing.plan.ValueKind;
import io.shardgate.routing.semantics.binding.Bindings;
import io.shardgate.routing.semantics.binding.Block;
import io.shardgate.routing.semantics.binding.BoundQuery;
import io.shardgate.routing.semantics.binding.ColumnRef;
import io.shardgate.routing.semantics.binding.Functions;
import io.shardgate.routing.semantics.binding.QueryTable;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.sql.splice.Literals;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.syntax.Expr;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Gives a copy the defaults that the statement reads with {@code DEFAULT(column)}. */
final class CopyDefaults {
    private final Set<ColumnRef> read = new HashSet<>();

    CopyDefaults(Bindings bindings) {
        bindings.nodes()
                .filter(node -> Functions.is(node, "DEFAULT"))
                .flatMap(call -> call.children().stream())
                .flatMap(argument -> meanings(argument, bindings))
                .forEach(this::add);
    }

    /** ON DUPLICATE KEY UPDATE can name the inserted query's columns, which binding leaves to MySQL. */
    private static Stream<ColumnRef> meanings(Expr argument, Bindings bindings) {
        return argument instanceof Expr.Column name && bindings.unresolved().contains(name)
                ? bindings.insertedQuery().stream()
                        .flatMap(BoundQuery::blocks)
                        .flatMap(Block::inputs)
                        .flatMap(relation -> relation.column(name.name()).stream())
                : bindings.column(argument).stream();
    }

    private void add(ColumnRef column) {
        if (read.add(column) && column.relation() instanceof QueryTable table) {
            table.query().arms().stream()
                    .filter(arm -> column.index() < arm.outputs().size())
                    .map(arm -> arm.outputs().get(column.index()))
                    .flatMap(
                            output -> Stream.ofNullable(output.column() != null ? output.column() : output.extremeOf()))
                    .forEach(this::add);
        }
    }

    /** What a derived table's column has for a default depends on whether MySQL merges that table or stores it. */
    boolean areReadThroughQueries() {
        return read.stream().anyMatch(column -> column.relation() instanceof QueryTable);
    }

    /** For the copy of one of a unit's columns. information_schema rounds and recodes literals, so a shard is asked. */
    CopyLayout.@Nullable Default of(ColumnRef column, SubPlan subPlan) {
        // MySQL stores this derived table with the column's default, and it has one row even if the unit has none.
        return of(
                column,
                stored -> new CopyLayout.Default.Asked(SqlTemplate.of(
                        "SELECT",
                        new Placeholders.Cells(List.of(SqlTemplate.of("DEFAULT(_value)"))),
                        "FROM (SELECT " + subPlan.spell(column) + " AS _value FROM",
                        subPlan.from(),
                        "RIGHT JOIN (SELECT 1) AS _shardgate_one ON FALSE LIMIT 1) AS _shardgate_default LIMIT 1")));
    }

    /** The column of a table that is only prepared against, where any value of the type will do. */
    CopyLayout.Column standIn(ColumnRef column) {
        ColumnSchema stored = column.stored().orElseThrow();
        // MySQL finds no default for a generated column, even a nullable one.
        boolean nullable = stored.nullable() && !(read.contains(column) && stored.generated() != null);
        return new CopyLayout.Column(
                stored.name(), stored.type(), nullable, stored.invisible(), of(column, CopyDefaults::anyValue));
    }

    private static CopyLayout.Default anyValue(ColumnSchema stored) {
        return new CopyLayout.Default.Known(
                switch (ValueKind.of(stored.type())) {
                    case TEXT, BINARY -> "''";
                    case ENUMERATED ->
                        Literals.columnText(
                                requireNonNull(stored.defaultValue()).text().getBytes(UTF_8), "utf8mb4");
                    default -> "0";
                });
    }

    private CopyLayout.@Nullable Default of(ColumnRef column, Function<ColumnSchema, CopyLayout.Default> ofLiteral) {
        if (!read.contains(column) || column.stored().isEmpty()) {
            return null;
        }
        ColumnSchema stored = column.stored().get();
        ColumnSchema.Default declared = stored.defaultValue();
        if (declared == null) {
            return stored.autoIncrement() ? new CopyLayout.Default.Known("0") : null;
        }
        if (!declared.expression()) {
            return ofLiteral.apply(stored);
        }
        // DEFAULT() evaluates no expression, and rejects all but this one.
        boolean clock = declared.text().matches("CURRENT_TIMESTAMP(\\(\\d\\))?");
        return new CopyLayout.Default.Known(clock ? declared.text() : "(NULL)");
    }
}
