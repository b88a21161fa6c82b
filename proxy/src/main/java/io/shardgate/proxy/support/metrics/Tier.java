package io.shardgate.proxy.support.metrics;

import io.shardgate.routing.plan.ExchangePlan;
import io.shardgate.routing.plan.MultiShardPlan;
import io.shardgate.routing.plan.WritePlan;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** How a statement was served, cheapest first. */
public enum Tier {
    /** A statement without a plan: SET, SHOW, COMMIT, DDL, or any statement that failed before planning. */
    OTHER,
    ROUTE,
    SCATTER,
    EXCHANGE;

    static Tier of(@Nullable MultiShardPlan multiShard) {
        if (multiShard == null) {
            return ROUTE;
        }
        return multiShard instanceof ExchangePlan
                        || multiShard instanceof WritePlan.OnWorkingCopies
                        || multiShard instanceof WritePlan.WithInput
                ? EXCHANGE
                : SCATTER;
    }

    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }
}
