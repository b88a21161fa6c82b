package io.shardgate.proxy.execution.write;

import io.shardgate.proxy.execution.InFlightStatement;
import io.shardgate.proxy.execution.OneShard;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.execution.describe.Describer;
import io.shardgate.proxy.execution.exchange.EarlyFault;
import io.shardgate.proxy.execution.exchange.ExchangeSteps;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.mysql.protocol.ServerError;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.WritePlan;
import io.shardgate.routing.plan.route.Items;
import org.jspecify.annotations.Nullable;

/** Runs a write plan of any kind. */
public final class WriteExecutor {
    private WriteExecutor() {}

    public static OkPacket run(StatementContext context, WritePlan plan, Effects effects) {
        WriteContext writeContext = new WriteContext(context, effects);
        return switch (plan) {
            case WritePlan.Scattered write ->
                context.transactions().atomically(() -> ShardWrites.scatter(writeContext, write));
            case WritePlan.Replicated write ->
                context.transactions().atomically(() -> ShardWrites.replicate(writeContext, write));
            case WritePlan.SplitInsert insert ->
                new SplitInsert(writeContext, insert)
                        .run()
                        .orElseGet(() -> onWorkingCopies(writeContext, insert.otherwise()));
            case WritePlan.OwnedVindex write ->
                new OwnedVindexWrite(writeContext, write)
                        .run()
                        .orElseGet(() -> onWorkingCopies(writeContext, write.otherwise()));
            case WritePlan.WithInput write -> withInput(writeContext, write);
            case WritePlan.OnWorkingCopies write -> onWorkingCopies(writeContext, write);
        };
    }

    /** On the event loop: begins an INSERT, or gives null where that would block. */
    public static @Nullable InFlightStatement tryBegin(
            StatementContext context, WritePlan.SplitInsert plan, Effects effects) {
        boolean simple = plan.target().id() != null
                && !plan.target().needsUpkeep()
                && (!plan.assigned().isEmpty()
                        || Items.isOneRow(context.arguments().tokens(), plan.rows()));
        return simple ? new SplitInsert(new WriteContext(context, effects), plan).tryBegin() : null;
    }

    private static OkPacket onWorkingCopies(WriteContext write, WritePlan.OnWorkingCopies plan) {
        if (!plan.inputs().isEmpty() || plan.tables().size() > 1) {
            check(write);
        }
        boolean[] begun = {false};
        try {
            return WorkingCopyWrite.run(write, plan, (connection, sql) -> {
                begun[0] = true;
                write.context().send(connection, sql);
                return connection.read().drain();
            });
        } catch (ServerError error) {
            throw begun[0] ? error : EarlyFault.ifOfValues(error);
        }
    }

    private static OkPacket withInput(WriteContext write, WritePlan.WithInput plan) {
        check(write);
        return write.context().transactions().atomically(() -> {
            ExchangeSteps exchanges = write.exchanges(plan.shard());
            exchanges.run(plan.inputs());
            write.failIfStrict(exchanges.warnings(), plan.ignores(), plan.shard());
            OkPacket end = OneShard.run(write.context(), write.forClient(plan.shard()), plan.sql(), write.effects());
            write.context().answer().raiseEarlier(exchanges.warnings());
            return end.withWarningsInInfo(write.context().answer().diagnostics().count());
        });
    }

    /** Temporary tables would hide some errors, such as 1093 for a subquery on the table being written. */
    private static void check(WriteContext write) {
        Describer.describe(write.context());
    }
}
