package io.shardgate.routing.planner.exchange;

import static java.util.Objects.requireNonNull;

import io.shardgate.routing.plan.ValueKind;
import io.shardgate.routing.planner.analysis.Sums;
import io.shardgate.routing.semantics.binding.Block;
import io.shardgate.routing.semantics.binding.ColumnRef;
import io.shardgate.routing.semantics.binding.Functions;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.sql.splice.Splice;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.vschema.key.ColumnType;
import java.util.ArrayList;
import java.util.Collection;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Two-phase aggregation. Each shard sends one row for each of its groups: the partial aggregates, and the other columns
 * of any row of the group. The block's own SQL then groups those rows again by the same expressions.
 */
final class AggregateInTwoLevels {
    /** MySQL gives SUM(x) this many more digits of precision than x has. */
    private static final int SUM_DIGITS = 22;

    private static final int MOST_DIGITS = 65;

    private final ExchangePlanningContext planning;
    private final Block block;
    private final SubPlan rows;
    private final Splice text;
    private final List<Mover.Computed> partials = new ArrayList<>();
    private final List<SqlTemplate> keys = new ArrayList<>();
    private final Set<ColumnRef> keyColumns = new LinkedHashSet<>();
    private final IdentityHashMap<Expr.Call, Merge> merges = new IdentityHashMap<>();

    /** How partial aggregates are merged: {@code format} is SQL over the partial columns from index {@code first}. */
    private record Merge(String format, int first) {}

    private AggregateInTwoLevels(ExchangePlanningContext planning, Block block, SubPlan rows) {
        this.planning = planning;
        this.block = block;
        this.rows = rows;
        this.text = planning.text(rows);
    }

    static Optional<AggregateInTwoLevels> of(ExchangePlanningContext planning, Block block, SubPlan rows) {
        if (!block.orderBy().isEmpty() && planning.bindings.isArmOfSetOperation(block)) {
            // In a sorted arm of UNION ALL, MySQL 8.4 wrongly evaluates an expression over an aggregate to NULL. A
            // merge such as SUM(a) / SUM(b) is such an expression.
            return Optional.empty();
        }
        AggregateInTwoLevels split = new AggregateInTwoLevels(planning, block, rows);
        boolean collapses = block.isGrouped()
                || (block.select().distinct()
                        && block.windows().isEmpty()
                        && block.select().having() == null);
        return collapses && split.addKeys() && block.aggregates().stream().allMatch(split::add)
                ? Optional.of(split)
                : Optional.empty();
    }

    /** The aggregates that shards compute partially, so that their arguments need not be sent. */
    Set<Expr.Call> merged() {
        return merges.keySet();
    }

    /** What each shard sends: the partial aggregates, and the {@code columns} that the block uses outside them. */
    Mover.Payload payload(Collection<ColumnRef> columns) {
        // A shard with no input rows must send nothing, or MySQL could pick its NULLs as the group's columns.
        SqlTemplate tail = keys.isEmpty()
                ? SqlTemplate.of(block.isGrouped() ? "HAVING COUNT(*) > 0 LIMIT 1" : "LIMIT 1")
                : SqlTemplate.of(SqlTemplate.clause("GROUP BY", ",", keys), Mover.Payload.ALL_ROWS);
        double perShard =
                rows.rows() / planning.estimates.shards(rows.distribution().site(planning.home));
        double sent = planning.estimates.groups(keyColumns, perShard) * (rows.rows() / perShard);
        List<Mover.Computed> computed =
                partials.isEmpty() && block.isGrouped() ? List.of(count(SqlTemplate.of("COUNT(*)"))) : partials;
        return new Mover.Payload(List.copyOf(columns), computed, tail, Math.max(1, sent));
    }

    /** Replaces each aggregate in the block's SQL by the merge of its partials, as COUNT(x) by SUM(_c0). */
    void merge(SubPlan shipped, Mover.Payload payload, Splice upper) {
        merges.forEach((call, merge) -> {
            String first = Mover.computed(shipped, payload, merge.first());
            String second = Mover.computed(shipped, payload, merge.first() + 1);
            upper.replace(call.span(), merge.format().formatted(first, second));
        });
    }

    private boolean addKeys() {
        GroupKeys.columns(block, planning.bindings).forEach(this::addKey);
        keyColumns.addAll(GroupKeys.columnsNamed(block, planning.bindings));
        for (Expr key : GroupKeys.expressions(block, planning.bindings)) {
            Optional<SqlTemplate> sql = Expansion.of(key, rows, planning);
            if (sql.isEmpty()) {
                return false;
            }
            if (planning.bindings.column(key).isEmpty() && !Expansion.isConstant(key, planning.bindings)) {
                keys.add(sql.get());
            }
        }
        return true;
    }

    private void addKey(ColumnRef column) {
        SqlTemplate key = SqlTemplate.of(rows.spell(column));
        if (!keys.contains(key)) {
            keys.add(key);
            keyColumns.add(column);
        }
    }

    private boolean add(Expr.Call call) {
        if (call.walk()
                .anyMatch(node -> node instanceof Expr.Subquery
                        || planning.bindings.alias(node).isPresent())) {
            return false;
        }
        boolean extreme = Functions.isOneOf(call, Set.of("MIN", "MAX"));
        if (call.distinct() && !extreme) {
            return addDistinct(call);
        }
        SqlTemplate own = text.text(call.span());

        Optional<ColumnType> stored = call.arguments().stream()
                .findFirst()
                .flatMap(planning.bindings::column)
                .flatMap(ColumnRef::stored)
                .map(ColumnSchema::type);
        return switch (call.name()) {
            case "COUNT" -> merge(call, "CAST(IFNULL(SUM(%s), 0) AS SIGNED)", count(own));
            case "SUM" -> addsExactly(call) && merge(call, "SUM(%s)", sum(own, stored));
            case "AVG" ->
                addsExactly(call)
                        && merge(
                                call,
                                "(SUM(%s) / SUM(%s))",
                                sum(withName("SUM(", call), stored),
                                count(withName("COUNT(", call)));
            case "MIN", "MAX" ->
                stored.map(type -> Materializability.hasPlainOrder(ValueKind.of(type)))
                                .orElseGet(() -> isExactResult(call))
                        && merge(call, call.name() + "(%s)", new Mover.Computed(own, stored.orElse(null)));
            case "BIT_AND", "BIT_OR", "BIT_XOR" ->
                isExact(call) && merge(call, call.name() + "(%s)", new Mover.Computed(own, null));
            default -> false;
        };
    }

    private static Mover.Computed count(SqlTemplate sql) {
        return new Mover.Computed(sql, Mover.BIGINT);
    }

    private static Mover.Computed sum(SqlTemplate sql, Optional<ColumnType> argument) {
        Optional<ColumnType> exact = argument.filter(type -> ValueKind.of(type).isExactNumber());
        return new Mover.Computed(
                sql, exact.map(AggregateInTwoLevels::typeOfSum).orElse(null));
    }

    private static ColumnType typeOfSum(ColumnType term) {
        int digits = Math.min(MOST_DIGITS, term.precision() + SUM_DIGITS);
        String definition = "decimal(" + digits + "," + term.scale() + ")";
        return new ColumnType("decimal", definition, false, 0, digits, term.scale(), null, null);
    }

    private SqlTemplate withName(String opening, Expr.Call call) {
        return SqlTemplate.of(
                opening, text.text(call.span().from() + 2, call.span().to()));
    }

    /** For COUNT(DISTINCT x) and the like: shards also group by x, so each value of x reaches the final phase. */
    private boolean addDistinct(Expr.Call call) {
        List<ColumnRef> columns = planning.bindings.columns(call.arguments()).toList();
        boolean plain = columns.size() == call.arguments().size()
                && (Functions.is(call, "COUNT") || (Functions.isOneOf(call, Set.of("SUM", "AVG")) && isExact(call)));
        columns.forEach(this::addKey);
        return plain;
    }

    private boolean merge(Expr.Call call, String format, Mover.Computed... parts) {
        merges.put(call, new Merge(format, partials.size()));
        partials.addAll(List.of(parts));
        return true;
    }

    private boolean isExact(Expr.Call call) {
        return call.arguments().stream()
                .allMatch(argument -> Materializability.isExactNumber(argument, planning.statement));
    }

    /** Only exact numbers can be summed in parts: a sum of doubles depends on the order of its terms. */
    private boolean addsExactly(Expr.Call call) {
        return isExact(call)
                || (!Sums.mayHideDigits(call, planning.statement)
                        && kindOf(call).equals(Optional.of(ValueKind.DECIMAL)));
    }

    private boolean isExactResult(Expr.Call call) {
        return isExact(call)
                || (!Sums.mayHideDigits(call, planning.statement)
                        && kindOf(call).filter(ValueKind::isExactNumber).isPresent());
    }

    private Optional<ValueKind> kindOf(Expr.Call call) {
        Splice original = planning.text();
        SqlTemplate query = SqlTemplate.of(
                "SELECT",
                original.text(call.span()),
                "FROM",
                original.text(requireNonNull(block.select().from()).span()));
        return planning.oracle.describe(planning.home, query).map(List::getFirst);
    }
}
