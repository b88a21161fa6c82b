package io.shardgate.routing.analysis;

import io.shardgate.routing.binding.Bindings;
import io.shardgate.routing.binding.Block;
import io.shardgate.routing.binding.ColumnRef;
import io.shardgate.routing.binding.Functions;
import io.shardgate.routing.binding.Output;
import io.shardgate.routing.plan.Combination;
import io.shardgate.routing.plan.ValueKind;
import io.shardgate.routing.splice.Splice;
import io.shardgate.routing.splice.SqlTemplate;
import io.shardgate.routing.syntax.Expr;
import io.shardgate.routing.syntax.Query;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.key.ColumnType;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Has MySQL spell a block's ORDER BY keys in hidden columns, in forms that compare without knowing any collation. */
final class SortKeys {
    private final BoundStatement statement;
    private final Bindings bindings;
    private final Block block;
    private final Splice splice;
    private final Function<ColumnRef, String> spelling;

    record Sorted(SqlTemplate sql, Combination.Merge merge) {}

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
                || block.outputs().stream()
                        .anyMatch(other -> column.equals(Optional.ofNullable(other.column())) && column.isPresent());
        if (block.select().distinct() && !selected) {
            // A hidden column would hide MySQL's error for this.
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
                : Optional.of(new Key(SqlTemplate.of("(", splice.text(expr.span()), ")"), type, order.descending()));
    }

    private Verdict<List<ValueKind>> kinds(List<Key> keys, Keyspace keyspace, TypeOracle oracle) {
        if (keys.stream().allMatch(key -> key.type().isPresent())) {
            return Verdict.yes(keys.stream()
                    .map(key -> ValueKind.of(key.type().orElseThrow()))
                    .toList());
        }
        return oracle.describe(keyspace, withHidden(keys.stream().map(Key::sql).toList()))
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
        return Verdict.yes(new Sorted(withHidden(hidden), new Combination.Merge(sortKeys)));
    }

    private static Optional<Combination.Form> spell(Key key, ValueKind kind, List<SqlTemplate> hidden) {
        SqlTemplate value = key.sql();
        boolean stored = key.type().isPresent();
        switch (kind) {
            case INTEGER, DECIMAL, TEMPORAL -> hidden.add(SqlTemplate.of("CAST(", value, "+ 0 AS BINARY)"));
            case TIMESTAMP, ENUMERATED, BIT -> {
                if (!stored) {
                    return Optional.empty();
                }
                // A TIMESTAMP's text repeats itself when daylight saving ends.
                hidden.add(
                        kind == ValueKind.TIMESTAMP
                                ? SqlTemplate.of("CAST(UNIX_TIMESTAMP(", value, ") AS BINARY)")
                                : SqlTemplate.of("CAST(CAST(", value, "AS UNSIGNED) AS BINARY)"));
            }
            case FLOATING -> {
                // A double's own text is cut to 22 characters, its last digits with it.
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

    private static Combination.Form spellText(Key key, List<SqlTemplate> hidden) {
        hidden.add(SqlTemplate.of("WEIGHT_STRING(", key.sql(), ")"));
        if (key.type()
                .map(ColumnType::collation)
                .filter(name -> name.contains("_0900_"))
                .isPresent()) {
            return Combination.Form.WEIGHTS;
        }
        SqlTemplate nothing = SqlTemplate.of("LEFT(", key.sql(), ", 0)");
        hidden.add(SqlTemplate.of("IF(", nothing, "= ' ', WEIGHT_STRING(CONCAT(", nothing, ", ' ')), NULL)"));
        return Combination.Form.PADDED_WEIGHTS;
    }

    private SqlTemplate withHidden(List<SqlTemplate> hidden) {
        int end = block.select().items().getLast().span().to();
        List<SqlTemplate> columns = new ArrayList<>(List.of(splice.text(0, end)));
        for (SqlTemplate column : hidden) {
            // MySQL doesn't see that a function of a grouping expression has one value per group.
            columns.add(SqlTemplate.of(
                    block.isGrouped() ? SqlTemplate.of("ANY_VALUE(", column, ")") : column,
                    "AS _shardgate_sort" + columns.size()));
        }
        return Splice.commented(SqlTemplate.of(
                SqlTemplate.join(",", columns),
                splice.text(end, statement.tokens().count())));
    }
}
