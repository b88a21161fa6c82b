package io.shardgate.routing.exchange;

import io.shardgate.routing.analysis.BoundStatement;
import io.shardgate.routing.binding.Block;
import io.shardgate.routing.binding.ColumnRef;
import io.shardgate.routing.plan.StagedPlan;
import java.util.List;

final class JoinHints {
    record Use(boolean choosesPlan) {}

    record Skew(List<List<String>> values) {
        Use inJoin() {
            return new Use(false);
        }

        Use inGrouping() {
            return new Use(false);
        }
    }

    JoinHints(BoundStatement statement, JoinSettings settings) {}

    void used(List<Use> uses) {}

    List<Use> broadcasting(Block block, Unit unit) {
        return List.of();
    }

    List<Use> redistributing(Block block, Unit unit) {
        return List.of();
    }

    List<Skew> skews(Block block, Unit unit, List<ColumnRef> keys) {
        return List.of();
    }

    List<StagedPlan.HintNote> notes() {
        return List.of();
    }
}
