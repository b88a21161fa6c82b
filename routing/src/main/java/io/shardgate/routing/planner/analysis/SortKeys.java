package io.shardgate.routing.planner.analysis;

import static java.util.Objects.requireNonNull;

import io.shardgate.routing.plan.Combination;
import io.shardgate.routing.plan.ValueKind;
import io.shardgate.routing.semantics.binding.Bindings;
import io.shardgate.routing.semantics.binding.Block;
import io.shardgate.routing.semantics.binding.ColumnRef;
import io.shardgate.routing.semantics.binding.Functions;
import io.shardgate.routing.semantics.binding.Output;
import io.shardgate.routing.sql.splice.Splice;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.sql.syntax.Query;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.key.ColumnType;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Adds hidden columns in which MySQL returns the ORDER BY keys in a form that the proxy can compare as is. */
final class SortKeys {
    private final BoundStatement statement;
    private final Bindings bindings;
    private final Block block;
    private final Splice splice;
    private final Function<ColumnRef, String> spelling;

    record Sorted(SqlTemplate sql, Combination combination) {}

    /** {@code type} is known for a plain column. */
    private record Key(SqlTemplate sql, Optional<ColumnType> type, boolean descending) {}

    SortKeys(BoundStatement statement, Block block, Splice splice, Function<ColumnRef, String> spelling) {
        this.spelling = spelling;
        this.statement = statement;
        this.bindings = statement.bindings();
        this.block = block;
        this.splice = splice;
    }

    Verdict<List<ValueKind>> kinds(Keyspace keyspace, TypeOracle oracle) {
        return keys().then(keys -> kinds(keys, keyspace, oracle));
    }

    Verdict<Sorted> spell(List<ValueKind> kinds) {
        return keys().then(keys -> spell(keys, kinds));
    }

    /** For a final aggregation: shards sort their groups by the ORDER BY, and then by the remaining group keys. */
    Sorted spell(FinalAggregation groups) {
        List<ColumnRef> unordered = new ArrayList<>(groups.keys());
        block.orderBy().forEach(order -> bindings.column(order.expr()).ifPresent(unordered::remove));
        List<SqlTemplate> hidden = new ArrayList<>();
        List<Combination.SortKey> sortKeys = new ArrayList<>();
        for (Query.Order order : block.orderBy()) {
            sortKeys.add(spellStored(bindings.column(order.expr()).orElseThrow(), order.descending(), hidden));
        }
        unordered.forEach(column -> sortKeys.add(spellStored(column, false, hidden)));
        List<Combination.Part> parts = new ArrayList<>();
        groups.columns().forEach(column -> parts.add(part(column, hidden)));
        SqlTemplate sql = hidden.isEmpty() ? splice.statement() : withHidden(hidden, unordered);
        return new Sorted(sql, new Combination.Fold(sortKeys, parts));
    }

    private Combination.SortKey spellStored(ColumnRef column, boolean descending, List<SqlTemplate> hidden) {
        Key key = new Key(SqlTemplate.of(spelling.apply(column)), column.type(), descending);
        return new Combination.SortKey(
                spell(key, ValueKind.of(column.type().orElseThrow()), hidden).orElseThrow(), descending);
    }

    private Combination.Part part(FinalAggregation.Column column, List<SqlTemplate> hidden) {
        return switch (column.way()) {
            case SAME -> new Combination.Part.Same();
            case SUM -> new Combination.Part.Sum();
            case AVERAGE -> {
                String argument = spelling.apply(requireNonNull(column.argument()));
                hidden.add(SqlTemplate.of("CAST(SUM(" + argument + ") AS BINARY)"));
                hidden.add(SqlTemplate.of("CAST(COUNT(" + argument + ") AS BINARY)"));
                yield new Combination.Part.Average();
            }
            case LEAST, GREATEST -> {
                ColumnType type = requireNonNull(column.argument()).type().orElseThrow();
                Key key = new Key(
                        splice.text(column.expr().span()),
                        Optional.of(type),
                        column.way() == FinalAggregation.Way.GREATEST);
                // MIN and MAX compare a TIMESTAMP's local times.
                ValueKind kind = ValueKind.of(type) == ValueKind.TIMESTAMP ? ValueKind.TEMPORAL : ValueKind.of(type);
                yield new Combination.Part.First(
                        new Combination.SortKey(spell(key, kind, hidden).orElseThrow(), key.descending()));
            }
        };
    }

    private Verdict<List<Key>> keys() {
        List<Key> keys = new ArrayList<>();
        for (Query.Order order : block.orderBy()) {
            Optional<Key> key = key(order);
            if (key.isEmpty() || block.select().items().getLast().span().isEmpty()) {
                return Verdict.no("an ORDER BY key that shards can't compute exactly");
            }
            keys.add(key.get());
        }
        return Verdict.yes(keys);
    }

    private Optional<Key> key(Query.Order order) {
        Optional<ColumnRef> column = bindings.column(order.expr());
        Optional<Output> output = bindings.alias(order.expr());
        boolean selected = output.isPresent()
                || column.filter(block.columnsByPosition()::contains).isPresent();
        if (block.select().distinct() && !selected) {
            // MySQL rejects DISTINCT with ORDER BY on an unselected column. A hidden column would mask that.
            return Optional.empty();
        }
        Expr expr = output.map(found -> found.item().expr()).orElse(order.expr());
        Optional<ColumnType> type = column.flatMap(ColumnRef::type);
        if (expr instanceof Expr.Star) {
            return type.map(
                    known -> new Key(SqlTemplate.of(spelling.apply(column.orElseThrow())), type, order.descending()));
        }
        boolean inexact = type.isEmpty() && statement.hasOpenType(expr.span());
        boolean unrepeatable = expr.walk()
                .anyMatch(node -> Functions.isVolatile(node)
                        || node instanceof Expr.Subquery
                        || (node instanceof Expr.Column
                                && (bindings.alias(node).isPresent()
                                        || bindings.column(node).isEmpty())));
        return inexact || unrepeatable || expr instanceof Expr.Constant
                ? Optional.empty()
                : Optional.of(new Key(splice.parenthesised(expr.span()), type, order.descending()));
    }

    private Verdict<List<ValueKind>> kinds(List<Key> keys, Keyspace keyspace, TypeOracle oracle) {
        if (keys.stream().allMatch(key -> key.type().isPresent())) {
            return Verdict.yes(Lists.map(keys, key -> ValueKind.of(key.type().orElseThrow())));
        }
        return oracle.describe(keyspace, withHidden(Lists.map(keys, Key::sql), List.of()))
                .map(all -> Verdict.yes(all.subList(all.size() - keys.size(), all.size())))
                .orElseGet(() -> Verdict.no("an ORDER BY key of unknown type"));
    }

    private Verdict<Sorted> spell(List<Key> keys, List<ValueKind> kinds) {
        List<SqlTemplate> hidden = new ArrayList<>();
        List<Combination.SortKey> sortKeys = new ArrayList<>();
        for (int index = 0; index < keys.size(); index++) {
            Key key = keys.get(index);
            Optional<Combination.Form> form =
                    spell(key, key.type().map(ValueKind::of).orElse(kinds.get(index)), hidden);
            if (form.isEmpty()) {
                return Verdict.no("ORDER BY across shards on a JSON, spatial or computed ENUM value");
            }
            sortKeys.add(new Combination.SortKey(form.get(), key.descending()));
        }
        return Verdict.yes(new Sorted(withHidden(hidden, List.of()), new Combination.Merge(sortKeys)));
    }

    private Optional<Combination.Form> spell(Key key, ValueKind kind, List<SqlTemplate> hidden) {
        SqlTemplate value = key.sql();
        boolean stored = key.type().isPresent();
        switch (kind) {
            case INTEGER, DECIMAL, TEMPORAL -> hidden.add(SqlTemplate.of("CAST(", value, "+ 0 AS BINARY)"));
            case TIMESTAMP, ENUMERATED, BIT -> {
                if (!stored) {
                    return Optional.empty();
                }
                // Sort a TIMESTAMP by its instant, as local times repeat when daylight saving ends.
                hidden.add(
                        kind == ValueKind.TIMESTAMP
                                ? SqlTemplate.of("CAST(UNIX_TIMESTAMP(", value, ") AS BINARY)")
                                : SqlTemplate.of("CAST(CAST(", value, "AS UNSIGNED) AS BINARY)"));
            }
            case FLOATING -> {
                // Cast through JSON, as a double cast straight to text is cut to 22 characters and loses digits.
                hidden.add(SqlTemplate.of("CAST(CAST(CAST(", value, "AS DOUBLE) AS JSON) AS BINARY)"));
                return Optional.of(Combination.Form.APPROXIMATE);
            }
            case BINARY -> {
                hidden.add(SqlTemplate.of("CAST(", value, "AS BINARY)"));
                return Optional.of(Combination.Form.WEIGHTS);
            }
            case TEXT -> {
                return Optional.of(spellText(key, hidden));
            }
            case JSON, OTHER -> {
                return Optional.empty();
            }
        }
        return Optional.of(Combination.Form.EXACT);
    }

    private Combination.Form spellText(Key key, List<SqlTemplate> hidden) {
        SqlTemplate weights = SqlTemplate.of("WEIGHT_STRING(", key.sql(), ")");
        if (key.type()
                .map(ColumnType::collation)
                .filter(name -> name.contains("_0900_"))
                .isPresent()) {
            hidden.add(weights);
            return Combination.Form.WEIGHTS;
        }
        SqlTemplate nothing = SqlTemplate.of("LEFT(", key.sql(), ", 0)");
        // A space in the key's collation. A literal ' ' can conflict with the collation of computed text, so that space
        // is cut from a timestamp's text, which is coercible to any collation.
        SqlTemplate space = key.type().isPresent()
                ? SqlTemplate.of("' '")
                : SqlTemplate.of("SUBSTR(CONCAT(", nothing, ", TIMESTAMP '2000-01-01 00:00:00'), 11, 1)");
        SqlTemplate spaced = key.type().isPresent() ? SqlTemplate.of("CONCAT(", nothing, ",", space, ")") : space;
        SqlTemplate padding = SqlTemplate.of("IF(", nothing, "=", space, ", WEIGHT_STRING(", spaced, "), NULL)");
        // DISTINCT compares the hidden columns too, so equal strings must have equal weights.
        hidden.add(
                block.select().distinct()
                        ? SqlTemplate.of("TRIM(TRAILING IFNULL(", padding, ", _binary'') FROM", weights, ")")
                        : weights);
        hidden.add(padding);
        return Combination.Form.PADDED_WEIGHTS;
    }

    private SqlTemplate withHidden(List<SqlTemplate> hidden, List<ColumnRef> furtherOrder) {
        int end = block.select().items().getLast().span().to();
        List<SqlTemplate> columns = new ArrayList<>(List.of(splice.text(0, end)));
        for (SqlTemplate column : hidden) {
            // ANY_VALUE, as ONLY_FULL_GROUP_BY rejects a function of a grouping expression.
            columns.add(SqlTemplate.of(
                    block.isGrouped() ? SqlTemplate.of("ANY_VALUE(", column, ")") : column,
                    "AS _shardgate_sort" + columns.size()));
        }
        int count = statement.tokens().count();
        int orderEnd = furtherOrder.isEmpty()
                ? count
                : block.orderBy().isEmpty()
                        ? block.select().span().to()
                        : block.orderBy().getLast().span().to();
        SqlTemplate order = SqlTemplate.clause(
                block.orderBy().isEmpty() ? "ORDER BY" : ",",
                ",",
                furtherOrder.stream().map(spelling).map(SqlTemplate::of).toList());
        return Splice.commented(SqlTemplate.of(
                SqlTemplate.join(",", columns), splice.text(end, orderEnd), order, splice.text(orderEnd, count)));
    }
}
