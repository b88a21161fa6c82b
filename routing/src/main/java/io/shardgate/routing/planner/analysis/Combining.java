package io.shardgate.routing.planner.analysis;

import io.shardgate.routing.plan.Combination;
import io.shardgate.routing.plan.Placeholders;
import io.shardgate.routing.semantics.binding.Block;
import io.shardgate.routing.semantics.binding.ColumnRef;
import io.shardgate.routing.sql.splice.Splice;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.syntax.Query;
import io.shardgate.vschema.Keyspace;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Plans how the proxy combines the shards' rows for the outermost block: by concatenating, merging or aggregating.
 * {@code splice} is the SQL that shards run, and {@code spelling} gives a column's name in that SQL.
 */
public record Combining(BoundStatement statement, Block block, Splice splice, Function<ColumnRef, String> spelling) {

    public record Combined(SqlTemplate sql, Combination combination, Query.@Nullable Limit limit) {}

    /** Concatenates or merge-sorts. No group of the block may have rows on two shards. */
    public Verdict<Combined> plan(Keyspace keyspace, TypeOracle oracle) {
        Query.Limit limit = widenLimit();
        if (block.orderBy().isEmpty()) {
            return Verdict.yes(new Combined(splice.statement(), new Combination.Concatenate(), limit));
        }
        return new SortKeys(statement, block, statement.shardText(), ColumnRef::qualified)
                .kinds(keyspace, oracle)
                .then(kinds -> new SortKeys(statement, block, splice, spelling).spell(kinds))
                .then(sorted -> Verdict.yes(new Combined(sorted.sql(), sorted.combination(), limit)));
    }

    public Combined fold(FinalAggregation groups) {
        Query.Limit limit = widenLimit();
        SortKeys.Sorted sorted = new SortKeys(statement, block, splice, spelling).spell(groups);
        return new Combined(sorted.sql(), sorted.combination(), limit);
    }

    private Query.@Nullable Limit widenLimit() {
        Query.Limit limit = block.limit();
        if (limit != null && limit.offset() != null) {
            splice.replace(limit.span(), "LIMIT", new Placeholders.RowsThrough(limit));
        }
        return limit;
    }
}
