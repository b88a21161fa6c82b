package io.shardgate.proxy.execution;

import io.shardgate.proxy.backend.Reply;
import io.shardgate.proxy.backend.Request;
import io.shardgate.proxy.protocol.ColumnDefinition;
import io.shardgate.proxy.protocol.OkPacket;
import io.shardgate.proxy.shard.Lease;
import io.shardgate.proxy.state.Settings;
import io.shardgate.proxy.transaction.Glance;
import io.shardgate.proxy.transaction.Transactions;
import io.shardgate.routing.plan.Combination;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.SpreadPlan;
import io.shardgate.routing.syntax.Query;
import io.shardgate.vschema.Shard;
import java.math.BigInteger;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Tier 2: runs a query on several shards at once and streams their combined rows. */
public final class ScatterRead {
    private ScatterRead() {}

    public static OkPacket run(Execution execution, SpreadPlan.Scatter plan, Effects effects) {
        if (PartialRead.applies(execution, effects)) {
            return PartialRead.run(execution, plan, effects);
        }
        List<Shard> targets = plan.route().targets(execution.arguments());
        Glance glance = effects.access() == Effects.Access.READ
                ? execution.transactions().tryGlance(targets)
                : null;
        if (glance == null) {
            return inTransaction(execution, plan, effects, targets);
        }
        Settings settings = execution.settingsFor(effects);
        List<Lease> leases = targets.stream()
                .map(shard -> execution.transactions().borrow(shard).use(settings))
                .toList();
        long start = System.nanoTime();
        execution.sendToAll(leases, plan.sql());
        return finish(execution, leases, plan, effects, glance, start);
    }

    /** On the event loop: sends the query, or gives null where that would block. */
    public static @Nullable Begun tryBegin(Execution execution, SpreadPlan.Scatter plan, Effects effects) {
        Transactions transactions = execution.transactions();
        List<Shard> targets = plan.route().targets(execution.arguments());
        if (effects.access() != Effects.Access.READ || execution.directives().scatterErrorsAsWarnings()) {
            return null;
        }
        Glance glance = transactions.tryGlance(targets);
        if (glance == null && !transactions.isReadyToRead(targets)) {
            return null;
        }
        Settings settings = execution.settingsFor(effects);
        Map<Lease, Request> requests = new LinkedHashMap<>();
        for (Shard shard : targets) {
            Lease lease = transactions.tryOpen(shard, effects);
            Request request = execution.request(plan.sql(), shard);
            if (lease == null || !Begun.canSend(lease.use(settings), request)) {
                return null;
            }
            requests.put(lease, request);
        }
        long start = System.nanoTime();
        requests.forEach(Lease::send);
        List<Lease> leases = List.copyOf(requests.keySet());
        return new Begun(
                leases,
                () -> glance == null || glance.agreed(),
                () -> finish(execution, leases, plan, effects, glance, start));
    }

    private static OkPacket finish(
            Execution execution,
            List<Lease> leases,
            SpreadPlan.Scatter plan,
            Effects effects,
            @Nullable Glance glance,
            long start) {
        List<Reply.Rows> results = leases.stream().map(Lease::readRows).toList();
        if (glance != null) {
            // Each of its rows comes of a sharded table's, so by the first one the shard's snapshot is open.
            results.forEach(Reply.Rows::awaitRow);
            if (!glance.agreed()) {
                execution.transactions().abandonGlance(results);
                return inTransaction(
                        execution,
                        plan,
                        effects,
                        leases.stream().map(Lease::shard).toList());
            }
        }
        return combine(execution, leases, results, plan, leases.getFirst().names()::columns, start);
    }

    private static OkPacket inTransaction(
            Execution execution, SpreadPlan.Scatter plan, Effects effects, List<Shard> targets) {
        List<Lease> leases = execution.transactions().open(targets, effects.access());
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
