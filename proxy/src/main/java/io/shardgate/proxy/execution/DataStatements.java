package io.shardgate.proxy.execution;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.exchange.StagedRead;
import io.shardgate.proxy.protocol.OkPacket;
import io.shardgate.proxy.shard.Lease;
import io.shardgate.proxy.transaction.Transactions;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.Plan;
import io.shardgate.routing.plan.SpreadPlan;
import io.shardgate.routing.plan.StagedPlan;
import io.shardgate.routing.route.ByLookup;
import java.util.List;

/** Runs a statement that reads or writes rows, by whichever tier its plan is. */
public final class DataStatements {
    private DataStatements() {}

    public static OkPacket run(Execution execution) {
        return run(Planning.plan(execution));
    }

    public static OkPacket run(Planning.Planned planned) {
        List<ByLookup> lookups = LookedUp.needed(planned);
        return lookups.isEmpty() ? byTier(planned) : LookedUp.run(planned, lookups, DataStatements::byTier);
    }

    private static OkPacket byTier(Planning.Planned planned) {
        Execution execution = planned.execution();
        Effects effects = planned.routed().effects();
        if (planned.shard() != null) {
            Transactions transactions = execution.transactions();
            Lease lease = effects.usesTables()
                    ? transactions
                            .open(List.of(planned.shard()), effects.access())
                            .getFirst()
                    : transactions.borrow(planned.shard());
            return OneShard.run(execution, lease, planned.routed().sql(), effects);
        }
        return switch (requireNonNull(planned.spread())) {
            case StagedPlan staged -> StagedRead.run(execution, staged, effects);
            case SpreadPlan.Scatter scatter -> ScatterRead.run(execution, scatter, effects);
            case SpreadPlan.ScatterWrite write -> ScatterWrite.run(execution, write, effects);
            case SpreadPlan.ReplicatedWrite write -> ScatterWrite.run(execution, write, effects);
            case Plan.Rewrite rewrite -> throw new IllegalStateException("rewrites are applied while planning");
        };
    }
}
