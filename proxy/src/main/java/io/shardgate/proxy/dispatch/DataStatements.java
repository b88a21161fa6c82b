package io.shardgate.proxy.dispatch;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.exchange.StagedRead;
import io.shardgate.proxy.execution.Execution;
import io.shardgate.proxy.execution.LookedUp;
import io.shardgate.proxy.execution.OneShard;
import io.shardgate.proxy.execution.Planning;
import io.shardgate.proxy.execution.ScatterRead;
import io.shardgate.proxy.execution.StoredCode;
import io.shardgate.proxy.protocol.OkPacket;
import io.shardgate.proxy.shard.Lease;
import io.shardgate.proxy.state.Diagnostics;
import io.shardgate.proxy.state.Warning;
import io.shardgate.proxy.transaction.Transactions;
import io.shardgate.proxy.write.Writes;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.lexer.MysqlCharset;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.Plan;
import io.shardgate.routing.plan.SpreadPlan;
import io.shardgate.routing.plan.StagedPlan;
import io.shardgate.routing.plan.WritePlan;
import io.shardgate.routing.planner.Planner;
import io.shardgate.routing.route.ByLookup;
import io.shardgate.routing.splice.SqlTemplate;
import java.util.List;
import java.util.function.Supplier;

/** Runs a statement that reads or writes rows, by whichever tier its plan is. */
public final class DataStatements {
    /** MySQL's number for a hint that it sets aside. */
    private static final int HINT_IGNORED = 3126;

    private DataStatements() {}

    public static OkPacket run(Execution execution) {
        return run(Planning.plan(execution));
    }

    public static OkPacket run(Planning.Planned planned) {
        if (planned.routed().footprint().namedLocks()) {
            throw ErrorCode.UNSUPPORTED.error("GET_LOCK and its kin inside another statement");
        }
        List<ByLookup> lookups = LookedUp.needed(planned);
        Supplier<OkPacket> statement =
                () -> lookups.isEmpty() ? byTier(planned) : LookedUp.run(planned, lookups, DataStatements::byTier);
        OkPacket end = planned.execution()
                .lookups()
                .endangering(planned.routed().footprint().endangered(), () -> GaplessSearch.run(planned, statement));
        noteUnusedHints(planned);
        return end;
    }

    private static void noteUnusedHints(Planning.Planned planned) {
        MysqlCharset charset = planned.execution().session().resultCharset();
        List<StagedPlan.HintNote> hints = planned.spread() instanceof StagedPlan staged
                ? staged.notes()
                : planned.routed().joinHints();
        List<Warning> notes = hints.stream()
                .filter(hint -> !hint.used())
                .map(hint -> new Warning("Note", HINT_IGNORED, new String(charset.encode("Hint " + hint), ISO_8859_1)))
                .toList();
        planned.execution().answer().raise(Diagnostics.of(notes));
    }

    private static boolean writesOnlyTemporaryTables(Planning.Planned planned) {
        Execution execution = planned.execution();
        return !execution.session().temporaryTables().isEmpty()
                && planned.routed().footprint().routines().isEmpty()
                && Planner.bind(execution.tokens(), execution.planningContext()).opensNoStoredTableToWrite();
    }

    private static OkPacket byTier(Planning.Planned planned) {
        Execution execution = planned.execution();
        Effects effects = planned.routed().effects();
        execution.transactions().expect(effects);
        if (effects.access().compareTo(Effects.Access.EXCLUSIVE_LOCK) >= 0 && writesOnlyTemporaryTables(planned)) {
            execution.transactions().expectOnlyTemporaryWrites();
        }
        StoredCode.admit(planned);
        execution.measurePlan(planned.routed(), planned.shard(), planned.spread());
        if (planned.shard() != null) {
            Transactions transactions = execution.transactions();
            Lease lease = effects.usesTables()
                    ? transactions
                            .open(List.of(planned.shard()), effects.access())
                            .getFirst()
                    : transactions.borrow(planned.shard());
            SqlTemplate sql = planned.routed().sql();
            return planned.routed().footprint().touchesSession()
                    ? OneShard.runStoredCode(execution, lease, sql, effects)
                    : OneShard.run(execution, lease, sql, effects);
        }
        return switch (requireNonNull(planned.spread())) {
            case StagedPlan staged -> StagedRead.run(execution, staged, effects);
            case SpreadPlan.Scatter scatter -> ScatterRead.run(execution, scatter, effects);
            case WritePlan write -> Writes.run(execution, write, effects);
            case Plan.Rewrite rewrite -> throw new IllegalStateException("rewrites are applied while planning");
        };
    }
}
