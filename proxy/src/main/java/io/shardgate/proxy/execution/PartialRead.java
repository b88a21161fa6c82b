package io.shardgate.proxy.execution;

import io.shardgate.proxy.mysql.client.Reply;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.session.state.Settings;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.MultiShardPlan;
import io.shardgate.vschema.Shard;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A scatter read under SCATTER_ERRORS_AS_WARNINGS: a shard that fails before its first row is left out, with a warning.
 */
final class PartialRead {
    private final StatementContext context;
    private final Map<Shard, SqlError> failures = new LinkedHashMap<>();

    private PartialRead(StatementContext context) {
        this.context = context;
    }

    /** A transaction can't lose a shard and go on, and locks on some shards protect nothing. */
    static boolean applies(StatementContext context, Effects effects) {
        return context.directives().scatterErrorsAsWarnings()
                && effects.access() == Effects.Access.READ
                && context.session().autocommit()
                && !context.transactions().isOpen();
    }

    static OkPacket run(StatementContext context, MultiShardPlan.Scatter plan, Effects effects) {
        return new PartialRead(context).run(plan, context.settingsFor(effects));
    }

    private OkPacket run(MultiShardPlan.Scatter plan, Settings settings) {
        List<ShardConnection> asked = withSnapshots(borrow(plan.route().targets(context.arguments())));
        asked.forEach(connection -> connection.use(settings));
        long start = System.nanoTime();
        context.sendToAll(asked, plan.sql());
        List<ShardConnection> answering = new ArrayList<>();
        List<Reply.Rows> results = new ArrayList<>();
        for (ShardConnection connection : asked) {
            tolerate(connection.shard(), () -> {
                results.add(connection.readRows());
                answering.add(connection);
            });
        }
        context.transactions().requireNotStopped();
        if (answering.isEmpty()) {
            // A fault in the statement is more useful to the client than an unavailable shard.
            throw Collections.min(
                    failures.values(), Comparator.comparing(failure -> failure.kind() == ErrorCode.Kind.UNAVAILABLE));
        }
        failures.forEach((shard, failure) -> context.warn(
                failure.withMessage("The rows of shard " + shard + " are missing: " + failure.getMessage())));
        return ScatterRead.combine(
                context, answering, results, plan, answering.getFirst().names()::columns, start);
    }

    private List<ShardConnection> borrow(List<Shard> shards) {
        List<ShardConnection> borrowed = new ArrayList<>();
        shards.forEach(shard ->
                tolerate(shard, () -> borrowed.add(context.transactions().borrowToRead(shard))));
        return borrowed;
    }

    /** The client has asked for rows rather than an error, so a failure to open common snapshots is a warning too. */
    private List<ShardConnection> withSnapshots(List<ShardConnection> connections) {
        List<Shard> shards = connections.stream().map(ShardConnection::shard).toList();
        try {
            return context.transactions().open(shards, Effects.Access.READ);
        } catch (SqlError e) {
            context.transactions().requireNotStopped();
            context.transactions().rollback();
            context.warn(e.withMessage("The rows may show part of a commit: " + e.getMessage()));
            return borrow(shards);
        }
    }

    private void tolerate(Shard shard, Runnable step) {
        try {
            step.run();
        } catch (SqlError e) {
            failures.put(shard, e);
        }
    }
}
