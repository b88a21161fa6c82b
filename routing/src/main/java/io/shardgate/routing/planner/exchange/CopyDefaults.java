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

/** Gives a temporary copy the column defaults that the statement reads with {@code DEFAULT(column)}. */
final class CopyDefaults {
    private final Set<ColumnRef> read = new HashSet<>();

    CopyDefaults(Bindings bindings) {
        bindings.calls("DEFAULT")
                .flatMap(call -> call.children().stream())
                .flatMap(argument -> meanings(argument, bindings))
                .forEach(this::add);
    }

    /** ON DUPLICATE KEY UPDATE can name columns of the INSERT's SELECT, and the binder leaves those unresolved. */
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
            table.query()
                    .outputsAt(column.index())
                    .flatMap(
                            output -> Stream.ofNullable(output.column() != null ? output.column() : output.extremeOf()))
                    .forEach(this::add);
        }
    }

    /** Whether DEFAULT() names a derived table's column. The result then depends on whether MySQL merges the table. */
    boolean areReadThroughQueries() {
        return read.stream().anyMatch(column -> column.relation() instanceof QueryTable);
    }

    /** The default for a copied column. A literal is read from a shard: information_schema rounds and recodes it. */
    CopyLayout.@Nullable Default of(ColumnRef column, SubPlan subPlan) {
        // LIMIT makes MySQL materialize the derived table, default included. RIGHT JOIN ensures that it has a row.
        return of(
                column,
                stored -> new CopyLayout.Default.Asked(SqlTemplate.of(
                        "SELECT",
                        new Placeholders.Cells(List.of(SqlTemplate.of("DEFAULT(_value)"))),
                        "FROM (SELECT " + subPlan.spell(column) + " AS _value FROM",
                        subPlan.from(),
                        "RIGHT JOIN (SELECT 1) AS _shardgate_one ON FALSE LIMIT 1) AS _shardgate_default LIMIT 1")));
    }

    /** A column of a stand-in table. Statements are only prepared against it, so any default of the type will do. */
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
        // DEFAULT(column) rejects every expression default except CURRENT_TIMESTAMP, and evaluates none.
        boolean clock = declared.text().matches("CURRENT_TIMESTAMP(\\(\\d\\))?");
        return new CopyLayout.Default.Known(clock ? declared.text() : "(NULL)");
    }
}
