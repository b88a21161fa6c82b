package io.shardgate.routing.analysis;

import io.shardgate.routing.binding.Block;
import io.shardgate.routing.binding.ColumnRef;
import io.shardgate.routing.binding.Functions;
import io.shardgate.routing.plan.Combination;
import io.shardgate.routing.plan.Holes;
import io.shardgate.routing.plan.ValueKind;
import io.shardgate.routing.splice.Splice;
import io.shardgate.routing.splice.SqlTemplate;
import io.shardgate.routing.syntax.Expr;
import io.shardgate.routing.syntax.Query;
import io.shardgate.vschema.Keyspace;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Works out how the proxy makes one result of the rows that a statement's own block yields on each shard. */
public final class Combining {
    private final BoundStatement statement;
    private final Block block;
    private final Splice splice;
    private final Function<ColumnRef, String> spelling;

    public record Combined(SqlTemplate sql, Combination combination, Query.@Nullable Limit limit) {}

    /** @param splice the text that the shards run, in which {@code spelling} gives the block's columns */
    public Combining(BoundStatement statement, Block block, Splice splice, Function<ColumnRef, String> spelling) {
        this.statement = statement;
        this.block = block;
        this.splice = splice;
        this.spelling = spelling;
    }

    /** Unless the block {@link #addsUp}, no two shards may have rows of one group. */
    public Verdict<Combined> plan(boolean addsUp, Keyspace keyspace, TypeOracle oracle) {
        if (addsUp) {
            return Verdict.yes(new Combined(splice.statement(), new Combination.AddUp(), null));
        }
        Query.Limit limit = block.limit();
        if (limit != null && limit.offset() != null) {
            splice.replace(limit.span(), "LIMIT", new Holes.RowsThrough(limit));
        }
        if (block.orderBy().isEmpty()) {
            return Verdict.yes(new Combined(splice.statement(), new Combination.Concatenate(), limit));
        }
        return new SortKeys(statement, block, statement.shardText(), ColumnRef::qualified)
                .kinds(keyspace, oracle)
                .then(kinds -> new SortKeys(statement, block, splice, spelling).spell(kinds))
                .then(sorted -> Verdict.yes(new Combined(sorted.sql(), sorted.merge(), limit)));
    }

    /** Whether the block's one row is nothing but counts and exact sums. */
    public static boolean addsUp(BoundStatement statement, Block block, Keyspace keyspace, TypeOracle oracle) {
        Query.Select select = block.select();
        boolean plain = select.groupBy().isEmpty()
                && select.having() == null
                && block.orderBy().isEmpty()
                && block.limit() == null
                && block.subqueries().stream()
                        .noneMatch(table -> select.items().getLast().span().to()
                                > table.span().from())
                && !block.sharesAggregates();
        List<Expr> items = select.items().stream().map(Query.Item::expr).toList();
        if (!plain || !items.stream().allMatch(item -> isCountOrSum(item, statement))) {
            return false;
        }
        return items.stream().allMatch(item -> Functions.is(item, "COUNT") || Sums.isOfExactColumn(item, statement))
                || oracle.describe(keyspace, statement.shardText().statement())
                        .filter(kinds -> kinds.stream().allMatch(ValueKind::isExactNumber))
                        .isPresent();
    }

    private static boolean isCountOrSum(Expr item, BoundStatement statement) {
        return Functions.isAggregate(item)
                && !((Expr.Call) item).distinct()
                && item.walk().noneMatch(Functions::isVolatile)
                && (Functions.is(item, "COUNT") || (Functions.is(item, "SUM") && !Sums.mayHideDigits(item, statement)));
    }
}
