package io.shardgate.proxy.execution;

import io.shardgate.proxy.backend.Reply;
import io.shardgate.proxy.protocol.ColumnDefinition;
import io.shardgate.proxy.protocol.OkPacket;
import io.shardgate.proxy.shard.Lease;
import io.shardgate.proxy.state.Settings;
import io.shardgate.routing.plan.Combination;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.SpreadPlan;
import io.shardgate.routing.syntax.Query;
import java.math.BigInteger;
import java.util.List;
import java.util.function.UnaryOperator;

/** Tier 2: runs a query on several shards at once and streams their combined rows. */
public final class ScatterRead {
    private ScatterRead() {}

    public static OkPacket run(Execution execution, SpreadPlan.Scatter plan, Effects effects) {
        if (PartialRead.applies(execution, effects)) {
            return PartialRead.run(execution, plan, effects);
        }
        List<Lease> leases =
                execution.transactions().open(plan.route().targets(execution.arguments()), effects.access());
        Settings settings = execution.settingsFor(effects);
        leases.forEach(lease -> lease.use(settings));
        return run(execution, leases, plan, leases.getFirst().names()::columns);
    }

    public static OkPacket run(
            Execution execution,
            List<Lease> leases,
            SpreadPlan.Scatter plan,
            UnaryOperator<List<ColumnDefinition>> asSeen) {
        long start = System.nanoTime();
        execution.sendToAll(leases, plan.sql());
        return combine(execution, leases, leases.stream().map(Lease::readRows).toList(), plan, asSeen, start);
    }

    static OkPacket combine(
            Execution execution,
            List<Lease> leases,
            List<Reply.Rows> results,
            SpreadPlan.Scatter plan,
            UnaryOperator<List<ColumnDefinition>> asSeen,
            long start) {
        Query.Limit limit = plan.limit();
        long skip = limit == null ? 0 : capped(execution.rendering().rowCount(limit.offset()));
        long keep = limit == null
                ? execution.session().selectLimit()
                : capped(execution.rendering().rowCount(limit.count()));

        ShardRows shardRows = new ShardRows(leases, results, execution.binary());
        int hidden = plan.combination().hiddenColumns();
        List<ColumnDefinition> visible =
                shardRows.columns().subList(0, shardRows.columns().size() - hidden);
        RowSource rows = switch (plan.combination()) {
            case Combination.Concatenate concatenate -> shardRows.concatenated();
            case Combination.Fold fold -> new Groups(shardRows, fold);
            case Combination.Merge merge ->
                new OrderedMerge(
                        shardRows,
                        merge.keys(),
                        visible.size(),
                        new KeyOrder(execution.session().maxSortLength()));
        };
        Answer answer = execution.answer();
        answer.columns(asSeen.apply(visible));
        long seen = 0;
        for (byte[] row; seen - skip < keep && (row = rows.next()) != null; seen++) {
            if (seen >= skip) {
                answer.row(row);
            }
        }
        answer.found(seen);
        shardRows.measure(execution, start);
        answer.raise(ShardWarnings.combine(
                execution.tokens(), leases, results.stream().map(Reply::drain).toList()));
        return Execution.DONE;
    }

    private static long capped(BigInteger rows) {
        return rows.min(BigInteger.valueOf(Long.MAX_VALUE)).longValue();
    }
}
