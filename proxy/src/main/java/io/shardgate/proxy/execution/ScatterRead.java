package io.shardgate.proxy.execution;

import io.shardgate.proxy.mysql.client.Reply;
import io.shardgate.proxy.mysql.client.Request;
import io.shardgate.proxy.mysql.protocol.ColumnDefinition;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.session.state.Settings;
import io.shardgate.proxy.transaction.OptimisticRead;
import io.shardgate.proxy.transaction.TransactionManager;
import io.shardgate.routing.plan.Combination;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.MultiShardPlan;
import io.shardgate.routing.sql.syntax.Query;
import io.shardgate.routing.support.Lists;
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

    public static OkPacket run(StatementContext context, MultiShardPlan.Scatter plan, Effects effects) {
        if (PartialRead.applies(context, effects)) {
            return PartialRead.run(context, plan, effects);
        }
        List<Shard> targets = plan.route().targets(context.arguments());
        OptimisticRead optimistic = effects.access() == Effects.Access.READ
                ? context.tryOptimisticRead(targets, effects.visibility().read())
                : null;
        List<ShardConnection> connections = optimistic == null
                ? context.transactions().open(targets, effects.access())
                : Lists.map(targets, context.transactions()::borrow);
        Settings settings = context.settingsFor(effects);
        connections.forEach(connection -> connection.use(settings));
        long start = System.nanoTime();
        context.sendToAll(connections, plan.sql());
        return finish(context, connections, plan, effects, optimistic, start);
    }

    /** On the event loop: sends the query, or gives null where that would block. */
    public static @Nullable InFlightStatement tryBegin(
            StatementContext context, MultiShardPlan.Scatter plan, Effects effects) {
        TransactionManager transactions = context.transactions();
        List<Shard> targets = plan.route().targets(context.arguments());
        if (effects.access() != Effects.Access.READ) {
            return null;
        }
        OptimisticRead optimistic =
                transactions.tryOptimisticRead(targets, effects.visibility().read());
        if (optimistic == null && !transactions.isReadyToRead(targets)) {
            return null;
        }
        Settings settings = context.settingsFor(effects);
        Map<ShardConnection, Request> requests = new LinkedHashMap<>();
        for (Shard shard : targets) {
            ShardConnection connection = transactions.tryOpen(shard, effects);
            Request request = context.request(plan.sql(), shard);
            if (connection == null || !InFlightStatement.canSend(connection.use(settings), request)) {
                return null;
            }
            requests.put(connection, request);
        }
        long start = System.nanoTime();
        requests.forEach(ShardConnection::send);
        List<ShardConnection> connections = List.copyOf(requests.keySet());
        return new InFlightStatement(
                connections,
                () -> optimistic == null || optimistic.agreed(),
                () -> finish(context, connections, plan, effects, optimistic, start));
    }

    private static OkPacket finish(
            StatementContext context,
            List<ShardConnection> connections,
            MultiShardPlan.Scatter plan,
            Effects effects,
            @Nullable OptimisticRead optimistic,
            long start) {
        List<Reply.Rows> results = Lists.map(connections, ShardConnection::readRows);
        if (optimistic != null) {
            context.transactions().confirm(optimistic, results);
        } else if (effects.access() == Effects.Access.READ) {
            context.transactions().confirmViews(results);
        }
        return combine(
                context, connections, results, plan, connections.getFirst().names()::columns, start);
    }

    public static OkPacket run(
            StatementContext context,
            List<ShardConnection> connections,
            MultiShardPlan.Scatter plan,
            UnaryOperator<List<ColumnDefinition>> asSeen) {
        long start = System.nanoTime();
        context.sendToAll(connections, plan.sql());
        return combine(context, connections, Lists.map(connections, ShardConnection::readRows), plan, asSeen, start);
    }

    static OkPacket combine(
            StatementContext context,
            List<ShardConnection> connections,
            List<Reply.Rows> results,
            MultiShardPlan.Scatter plan,
            UnaryOperator<List<ColumnDefinition>> asSeen,
            long start) {
        Query.Limit limit = plan.limit();
        long skip = limit == null ? 0 : capped(context.rendering().rowCount(limit.offset()));
        long keep = limit == null
                ? context.session().selectLimit()
                : capped(context.rendering().rowCount(limit.count()));

        ShardRows shardRows = new ShardRows(connections, results, context.binary());
        int hidden = plan.combination().hiddenColumns();
        List<ColumnDefinition> visible =
                shardRows.columns().subList(0, shardRows.columns().size() - hidden);
        RowSource rows = switch (plan.combination()) {
            case Combination.Concatenate concatenate -> shardRows.concatenated();
            case Combination.Fold fold -> new OrderedAggregate(shardRows, fold);
            case Combination.Merge merge ->
                new OrderedMerge(
                        shardRows,
                        merge.keys(),
                        visible.size(),
                        new KeyOrder(context.session().maxSortLength()));
        };
        ResultStream answer = context.answer();
        answer.columns(asSeen.apply(visible));
        long seen = 0;
        for (byte[] row; seen - skip < keep && (row = rows.next()) != null; seen++) {
            if (seen >= skip) {
                answer.row(row);
            }
        }
        answer.found(seen);
        shardRows.report(context.listener(), start);
        answer.raise(ShardWarnings.combine(context.tokens(), connections, Lists.map(results, Reply::drain)));
        return StatementContext.DONE;
    }

    private static long capped(BigInteger rows) {
        return rows.min(BigInteger.valueOf(Long.MAX_VALUE)).longValue();
    }
}
