package io.shardgate.routing.plan;

import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.syntax.Query;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.TableName;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Tier 3: fragments linked by exchanges.
 *
 * @param home the keyspace of the coordinator
 * @param steps in execution order: each step depends only on earlier steps
 * @param combination how the rows of {@code last} become the result, when it runs on several shards
 * @param declined why a scatter (tier 2) can't serve the statement
 * @param notes for each join hint, whether the plan uses it
 */
public record ExchangePlan(
        Keyspace home,
        List<Step> steps,
        Fragment last,
        Combination combination,
        Query.@Nullable Limit limit,
        Original original,
        String declined,
        List<HintNote> notes)
        implements MultiShardPlan {
    /**
     * The client's statement, which a shard prepares to give MySQL's own errors and result metadata.
     *
     * @param standIns empty tables that replace the tables that the coordinator lacks
     * @param reshaped whether the plan computes the result's columns from other tables than the client named
     * @param grouped whether it has GROUP BY or DISTINCT, so that ONLY_FULL_GROUP_BY could reject the fragments
     * @param sameForAllValues whether the outcome of preparing it is independent of its literals
     */
    public record Original(
            SqlTemplate sql, List<StandIn> standIns, boolean reshaped, boolean grouped, boolean sameForAllValues) {}

    public record StandIn(TableName table, CopyLayout layout) {}

    public record HintNote(String hint, boolean used, String outcome) {
        @Override
        public String toString() {
            return hint + (used ? " used: " : " not used: ") + outcome;
        }
    }

    public double cost() {
        return steps.stream().mapToDouble(step -> step.estimate().cost()).sum();
    }
}
