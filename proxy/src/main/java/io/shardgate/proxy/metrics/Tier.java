package io.shardgate.proxy.metrics;

import io.shardgate.routing.plan.SpreadPlan;
import io.shardgate.routing.plan.StagedPlan;
import io.shardgate.routing.plan.WritePlan;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** How a statement was served, cheapest first. */
public enum Tier {
    /** It has no plan: SET, SHOW, COMMIT, DDL, or a statement that failed before it got one. */
    OTHER,
    ROUTE,
    SCATTER,
    EXCHANGE;

    static Tier of(@Nullable SpreadPlan spread) {
        if (spread == null) {
            return ROUTE;
        }
        return spread instanceof StagedPlan
                        || spread instanceof WritePlan.Staged
                        || spread instanceof WritePlan.Supplied
                ? EXCHANGE
                : SCATTER;
    }

    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }
}
