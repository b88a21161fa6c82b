package io.shardgate.routing.planner.analysis;

import io.shardgate.routing.plan.ValueKind;
import io.shardgate.routing.semantics.binding.Bindings;
import io.shardgate.routing.semantics.binding.Block;
import io.shardgate.routing.semantics.binding.ColumnRef;
import io.shardgate.routing.semantics.binding.Functions;
import io.shardgate.routing.semantics.binding.Output;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.sql.syntax.Query;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.key.ColumnType;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The plan by which the proxy itself finishes a GROUP BY, aggregate or DISTINCT. Each shard sends its partial groups
 * sorted by key, and the proxy merges the rows that have equal keys.
 */
public record FinalAggregation(List<ColumnRef> keys, List<Column> columns) {
    /** MySQL may sort longer strings by a prefix of their weights, so equal strings might not be adjacent. */
    private static final int LONGEST_STRING = 255;
    /** The same limit for PAD SPACE collations in which one character can expand to eight weights. */
    private static final int LONGEST_EXPANDING_STRING = 64;

    private static final Set<String> DATES = Set.of("date", "datetime", "timestamp");
    /** With more keys, hash aggregation in MySQL is cheaper than sorting. */
    private static final int MOST_KEYS = 16;
    /** Above this precision a sum nears MySQL's limit of 65 digits, and MySQL gives AVG fewer decimal places. */
    private static final int MOST_AVERAGED_DIGITS = 38;

    /** How a result column is merged from the shards' values. {@code argument} is the column in AVG, MIN or MAX. */
    record Column(Way way, Expr expr, @Nullable ColumnRef argument) {}

    enum Way {
        SAME,
        SUM,
        AVERAGE,
        LEAST,
        GREATEST
    }

    public static Optional<FinalAggregation> of(
            BoundStatement statement, Block block, Keyspace keyspace, TypeOracle oracle) {
        Bindings bindings = statement.bindings();
        Query.Select select = block.select();
        List<Optional<ColumnRef>> keys = select.distinct()
                ? Lists.map(block.outputs(), output -> Optional.ofNullable(output.column()))
                : Lists.map(select.groupBy(), bindings::column);
        boolean keyed = keys.size() <= MOST_KEYS
                && keys.stream()
                        .allMatch(key ->
                                key.filter(FinalAggregation::groupsAsItSorts).isPresent())
                && block.orderBy().stream().allMatch(order -> keys.contains(bindings.column(order.expr())));
        if (!keyed || !hasOneStage(statement, block)) {
            return Optional.empty();
        }
        List<Column> columns =
                Lists.flatMap(block.outputs(), output -> column(output, !keys.isEmpty(), statement).stream());
        return columns.size() == block.outputs().size() && sumsAreExact(columns, statement, keyspace, oracle)
                ? Optional.of(new FinalAggregation(
                        keys.stream().map(Optional::orElseThrow).distinct().toList(), columns))
                : Optional.empty();
    }

    private static boolean hasOneStage(BoundStatement statement, Block block) {
        Query.Select select = block.select();
        int itemsEnd = select.items().getLast().span().to();
        return select.distinct() != block.isGrouped()
                && statement.bindings().root().query().body() instanceof Query.Select
                && select.having() == null
                && !select.rollup()
                && !block.sharesAggregates()
                && block.subqueries().stream()
                        .noneMatch(table -> itemsEnd > table.span().from())
                && block.nodes().noneMatch(Functions::isVolatile);
    }

    private static Optional<Column> column(Output output, boolean hasKeys, BoundStatement statement) {
        Expr expr = output.item().expr();
        if (output.column() != null) {
            // Without GROUP BY, a shard that has no rows would send NULL for this column.
            return hasKeys ? Optional.of(new Column(Way.SAME, expr, null)) : Optional.empty();
        }
        if (!Functions.isAggregate(expr) || !(expr instanceof Expr.Call call) || call.distinct()) {
            return Optional.empty();
        }
        Optional<ColumnRef> argument = call.arguments().stream().findFirst().flatMap(statement.bindings()::column);
        return switch (call.name()) {
            case "COUNT" -> Optional.of(new Column(Way.SUM, expr, null));
            case "SUM" ->
                Sums.mayHideDigits(expr, statement) ? Optional.empty() : Optional.of(new Column(Way.SUM, expr, null));
            case "AVG" ->
                argument.filter(FinalAggregation::averagesExactly).map(column -> new Column(Way.AVERAGE, expr, column));
            case "MIN", "MAX" ->
                argument.filter(FinalAggregation::comparesAsItSorts)
                        .map(column -> new Column(call.name().equals("MIN") ? Way.LEAST : Way.GREATEST, expr, column));
            default -> Optional.empty();
        };
    }

    private static boolean sumsAreExact(
            List<Column> columns, BoundStatement statement, Keyspace keyspace, TypeOracle oracle) {
        List<Integer> inDoubt = IntStream.range(0, columns.size())
                .filter(index -> Functions.is(columns.get(index).expr(), "SUM")
                        && !Sums.isOfExactColumn(columns.get(index).expr(), statement))
                .boxed()
                .toList();
        return inDoubt.isEmpty()
                || oracle.describe(keyspace, statement.shardText().statement())
                        .filter(kinds -> kinds.size() == columns.size()
                                && inDoubt.stream().map(kinds::get).allMatch(ValueKind::isExactNumber))
                        .isPresent();
    }

    private static boolean averagesExactly(ColumnRef column) {
        return column.stored()
                .map(ColumnSchema::type)
                .filter(type -> ValueKind.of(type).isExactNumber() && type.precision() <= MOST_AVERAGED_DIGITS)
                .isPresent();
    }

    /**
     * Whether values that MySQL groups together have equal sort keys. Dates are excluded: depending on its plan, MySQL
     * groups a TIMESTAMP by local time or by instant, and may zero the dates that the sql_mode rejects.
     */
    private static boolean groupsAsItSorts(ColumnRef column) {
        return column.stored()
                .map(ColumnSchema::type)
                .filter(type -> ValueKind.of(type) == ValueKind.ENUMERATED
                        || (comparesAsItSorts(column) && !DATES.contains(type.dataType())))
                .isPresent();
    }

    private static int longestString(ColumnType type) {
        boolean sortsWhole =
                type.collation() == null || type.collation().matches(".*(_0900_.*|_general_ci|_bin)|latin.*");
        return sortsWhole ? LONGEST_STRING : LONGEST_EXPANDING_STRING;
    }

    private static boolean comparesAsItSorts(ColumnRef column) {
        return column.stored()
                .map(ColumnSchema::type)
                .filter(type -> switch (ValueKind.of(type)) {
                    case INTEGER, DECIMAL, TEMPORAL, TIMESTAMP -> true;
                    // Multi-level weights, as in _as_cs collations, can overflow their column in a temporary table.
                    case TEXT, BINARY ->
                        type.dataType().matches("(var)?(char|binary)")
                                && type.length() <= longestString(type)
                                && !String.valueOf(type.collation()).contains("_as_");
                    case FLOATING, ENUMERATED, BIT, JSON, OTHER -> false;
                })
                .isPresent();
    }
}
