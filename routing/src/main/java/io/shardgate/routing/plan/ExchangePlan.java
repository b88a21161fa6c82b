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
 * @param steps in an order in which each finds what it depends on done
 * @param combination how the rows of {@code last} become the result, when its site has several shards
 * @param declined why tier 2 can't serve
 * @param notes what became of each join hint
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
     * The client's statement, for MySQL to check and to describe without running it.
     *
     * @param standIns empty tables in the place of those that the coordinator lacks
     * @param reshaped whether the plan computes the result's columns from other tables than the client named
     * @param grouped whether the plan may select columns that MySQL can no longer prove to be one for each group
     * @param sameForAllValues whether MySQL's answer to preparing it can't depend on its literals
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
