package io.shardgate.proxy.write;

import io.shardgate.proxy.describing.Describer;
import io.shardgate.proxy.exchange.EarlyFault;
import io.shardgate.proxy.exchange.Exchanges;
import io.shardgate.proxy.execution.Begun;
import io.shardgate.proxy.execution.Execution;
import io.shardgate.proxy.execution.OneShard;
import io.shardgate.proxy.protocol.OkPacket;
import io.shardgate.proxy.protocol.ServerError;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.WritePlan;
import org.jspecify.annotations.Nullable;

/** Runs a write by whichever way its plan is. */
public final class Writes {
    private Writes() {}

    public static OkPacket run(Execution execution, WritePlan plan, Effects effects) {
        try {
            return runAsPlanned(execution, plan, effects);
        } catch (EarlyFault fault) {
            return fault.runAgain(execution, other -> runAsPlanned(execution, (WritePlan) other, effects));
        }
    }

    private static OkPacket runAsPlanned(Execution execution, WritePlan plan, Effects effects) {
        Writing writing = new Writing(execution, effects);
        return switch (plan) {
            case WritePlan.Scattered write ->
                execution.transactions().atomically(() -> ShardWrites.scatter(writing, write));
            case WritePlan.Replicated write ->
                execution.transactions().atomically(() -> ShardWrites.replicate(writing, write));
            case WritePlan.SplitInsert insert ->
                new SplitInsert(writing, insert).run().orElseGet(() -> staged(writing, insert.otherwise()));
            case WritePlan.Watched write ->
                new WatchedWrite(writing, write).run().orElseGet(() -> staged(writing, write.otherwise()));
            case WritePlan.Supplied write -> supplied(writing, write);
            case WritePlan.Staged write -> staged(writing, write);
        };
    }

    /** On the event loop: begins an INSERT, or gives null where that would block. */
    public static @Nullable Begun tryBegin(Execution execution, WritePlan.SplitInsert plan, Effects effects) {
        return plan.target().id() == null ? null : new SplitInsert(new Writing(execution, effects), plan).tryBegin();
    }

    private static OkPacket staged(Writing writing, WritePlan.Staged plan) {
        if (!plan.inputs().isEmpty() || plan.tables().size() > 1) {
            check(writing);
        }
        boolean[] begun = {false};
        try {
            return StagedWrite.run(writing, plan, (lease, sql) -> {
                begun[0] = true;
                lease.send(writing.execution().request(sql, lease.shard()));
                return lease.read().drain();
            });
        } catch (ServerError error) {
            throw begun[0] ? error : EarlyFault.ifOfValues(error);
        }
    }

    private static OkPacket supplied(Writing writing, WritePlan.Supplied plan) {
        check(writing);
        return writing.execution().transactions().atomically(() -> {
            Exchanges exchanges = writing.exchanges(plan.shard());
            exchanges.run(plan.inputs());
            writing.failIfStrict(exchanges.warnings(), plan.ignores(), plan.shard());
            OkPacket end =
                    OneShard.run(writing.execution(), writing.forClient(plan.shard()), plan.sql(), writing.effects());
            writing.execution().answer().raiseEarlier(exchanges.warnings());
            return Writing.withWarningCount(
                    end, writing.execution().answer().diagnostics().count());
        });
    }

    /** Copies hide some of a statement's faults, such as a subquery on the table that it writes. */
    private static void check(Writing writing) {
        Describer.describe(writing.execution());
    }
}
