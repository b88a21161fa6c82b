package io.shardgate.proxy.execution.dispatch;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.execution.Attempts;
import io.shardgate.proxy.execution.OneShard;
import io.shardgate.proxy.execution.Planning;
import io.shardgate.proxy.execution.ScatterRead;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.execution.StoredCode;
import io.shardgate.proxy.execution.VindexLookup;
import io.shardgate.proxy.execution.exchange.EarlyFault;
import io.shardgate.proxy.execution.exchange.ExchangeExecutor;
import io.shardgate.proxy.execution.write.WriteExecutor;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.session.state.Diagnostics;
import io.shardgate.proxy.session.state.Warning;
import io.shardgate.proxy.transaction.Restart;
import io.shardgate.proxy.transaction.TransactionManager;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.ExchangePlan;
import io.shardgate.routing.plan.MultiShardPlan;
import io.shardgate.routing.plan.Plan;
import io.shardgate.routing.plan.WritePlan;
import io.shardgate.routing.plan.route.ByLookup;
import io.shardgate.routing.planner.Planner;
import io.shardgate.routing.sql.lexer.MysqlCharset;
import io.shardgate.routing.sql.splice.SqlTemplate;
import java.util.List;
import java.util.function.Supplier;

/** Runs a planned read or write: reads its lookups, and hands it to the executor of its tier. */
public final class DataStatements {
    /** MySQL's warning number for an ignored hint. */
    private static final int HINT_IGNORED = 3126;

    private DataStatements() {}

    /** For a query that the proxy runs inside a statement that has been admitted. */
    public static OkPacket run(StatementContext context) {
        return Attempts.run(context, Restart.Scope.QUERY, restarts -> run(Planning.plan(context)));
    }

    public static OkPacket run(Planning.Planned planned) {
        if (planned.routed().accessed().namedLocks()) {
            throw ErrorCode.UNSUPPORTED.error("GET_LOCK and its kin inside another statement");
        }
        planned.context().transactions().statement().expect(planned.routed().effects());
        List<ByLookup> lookups = VindexLookup.needed(planned);
        Supplier<OkPacket> statement =
                () -> lookups.isEmpty() ? byTier(planned) : VindexLookup.run(planned, lookups, DataStatements::byTier);
        try {
            OkPacket end = planned.context()
                    .lookups()
                    .modifying(
                            planned.routed().accessed().modifiedLookups(),
                            () -> ValidatedStatement.run(planned, !lookups.isEmpty(), statement));
            noteUnusedHints(planned);
            return end;
        } catch (SqlError e) {
            throw EarlyFault.resolve(e, planned.context(), planned.routed().effects());
        }
    }

    private static void noteUnusedHints(Planning.Planned planned) {
        MysqlCharset charset = planned.context().session().resultCharset();
        List<ExchangePlan.HintNote> hints = planned.multiShard() instanceof ExchangePlan exchange
                ? exchange.notes()
                : planned.routed().joinHints();
        List<Warning> notes = hints.stream()
                .filter(hint -> !hint.used())
                .map(hint -> new Warning("Note", HINT_IGNORED, new String(charset.encode("Hint " + hint), ISO_8859_1)))
                .toList();
        planned.context().answer().raise(Diagnostics.of(notes));
    }

    private static boolean writesOnlyTemporaryTables(Planning.Planned planned) {
        StatementContext context = planned.context();
        return !context.session().temporaryTables().isEmpty()
                && planned.routed().accessed().routines().isEmpty()
                && Planner.bind(context.tokens(), context.planningContext()).opensNoStoredTableToWrite();
    }

    private static OkPacket byTier(Planning.Planned planned) {
        StatementContext context = planned.context();
        Effects effects = planned.routed().effects();
        context.transactions().statement().expect(effects);
        if (effects.access().compareTo(Effects.Access.EXCLUSIVE_LOCK) >= 0 && writesOnlyTemporaryTables(planned)) {
            context.transactions().statement().expectOnlyTemporaryWrites();
        }
        int writtenByFunctions = StoredCode.admit(planned).size();
        context.listener()
                .planned(
                        context.arguments(),
                        context.catalog(),
                        planned.routed(),
                        planned.shard(),
                        planned.multiShard());
        if (planned.shard() != null) {
            TransactionManager transactions = context.transactions();
            ShardConnection connection = effects.has(Effects.Trait.USES_TABLES)
                    ? transactions
                            .open(List.of(planned.shard()), effects.access())
                            .getFirst()
                    : transactions.borrow(planned.shard());
            SqlTemplate sql = planned.routed().sql();
            return planned.routed().accessed().touchesSession()
                    ? OneShard.runStoredCode(context, connection, sql, effects)
                    : OneShard.run(context, connection, sql, effects);
        }
        return switch (requireNonNull(planned.multiShard())) {
            // Stored functions' writes need a savepoint in an open transaction, in case a later step fails or restarts.
            // In autocommit, writes on several shards need a two-phase commit.
            case ExchangePlan exchange
            when writtenByFunctions > (context.transactions().isOpen() ? 0 : 1) ->
                context.transactions().statement().acrossSteps(List.of(), Effects.Access.WRITE, () -> {
                    StoredCode.admit(planned);
                    return new ExchangeExecutor(context, exchange, effects).run();
                });
            case ExchangePlan exchange -> new ExchangeExecutor(context, exchange, effects).run();
            case MultiShardPlan.Scatter scatter -> ScatterRead.run(context, scatter, effects);
            case WritePlan write -> WriteExecutor.run(context, write, effects);
            case Plan.Rewrite rewrite -> throw new IllegalStateException("rewrites are applied while planning");
        };
    }
}
