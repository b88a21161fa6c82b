package io.shardgate.proxy.execution.write;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.shardgate.proxy.execution.Attempts;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.execution.VindexLookup;
import io.shardgate.proxy.execution.exchange.EarlyFault;
import io.shardgate.proxy.execution.exchange.ExchangeSteps;
import io.shardgate.proxy.execution.rows.ExactValues;
import io.shardgate.proxy.mysql.client.Request;
import io.shardgate.proxy.mysql.protocol.ErrPacket;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.mysql.protocol.ServerError;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.session.state.Diagnostics;
import io.shardgate.proxy.session.state.SessionState;
import io.shardgate.proxy.session.state.Settings;
import io.shardgate.proxy.session.state.Warning;
import io.shardgate.proxy.transaction.Restart;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.route.Route;
import io.shardgate.vschema.Shard;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.function.Supplier;

/** One execution of a write: its connections, which all have the same NOW(), and its retries. */
final class WriteContext {

    private static final int MAX_ATTEMPTS = 10;
    /** The warnings that strict mode makes errors, with their SQLSTATEs. */
    private static final Map<Integer, String> STRICT_ERRORS = Map.ofEntries(
            Map.entry(1260, "HY000"),
            Map.entry(1264, "22003"),
            Map.entry(1265, "01000"),
            Map.entry(1292, "22007"),
            Map.entry(1301, "HY000"),
            Map.entry(1365, "22012"),
            Map.entry(1366, "HY000"),
            Map.entry(1411, "HY000"),
            Map.entry(1441, "22008"),
            Map.entry(3020, "2201E"),
            Map.entry(3155, "22003"),
            Map.entry(3156, "22018"));

    private final StatementContext context;
    private final Effects effects;
    private final Settings settings;
    private boolean mayRetry;

    /**
     * Rolls an attempt back, so that a transaction that wrote the same unique value and waits for this one can go on.
     */
    static final class Yielded extends RuntimeException {
        private static final long serialVersionUID = 1L;

        private final transient Runnable awaitRival;

        Yielded(Runnable awaitRival) {
            super(null, null, false, false);
            this.awaitRival = awaitRival;
        }
    }

    /** Rolls an attempt back, so that a more general and more expensive plan can take over. */
    static final class Declined extends RuntimeException {
        private static final long serialVersionUID = 1L;

        Declined() {
            super(null, null, false, false);
        }
    }

    /** A duplicate key in the write-back. The other row was not in the working copy, so may have just been inserted. */
    static final class KeyTaken extends SqlError {
        private static final long serialVersionUID = 1L;

        KeyTaken(SqlError duplicate) {
            super(duplicate);
        }
    }

    WriteContext(StatementContext context, Effects effects) {
        this.context = context;
        this.effects = effects;
        this.settings = context.settingsFor(effects);
    }

    StatementContext context() {
        return context;
    }

    Effects effects() {
        return effects;
    }

    Settings settings() {
        return settings;
    }

    /** Whether the write may still be retried. */
    boolean mayRetry() {
        return mayRetry;
    }

    /** The transaction's connection, with the client's settings. */
    ShardConnection forClient(Shard shard) {
        return context.open(shard, Effects.Access.WRITE).use(settings);
    }

    /** The transaction's connection, with the settings for {@link ExactValues} literals. */
    ShardConnection forValues(Shard shard) {
        return context.open(shard, Effects.Access.WRITE).use(ExactValues.forLoading(settings));
    }

    /** The shards that may have a route's rows, after consulting its lookup vindexes. */
    List<Shard> targets(Route route) {
        VindexLookup.narrow(context, route, effects);
        return route.targets(context.arguments());
    }

    /** The executor for the steps that move the statement's inputs to the coordinator. */
    ExchangeSteps exchanges(Shard coordinator) {
        return new ExchangeSteps(context, coordinator, settings, Effects.Access.SHARED_LOCK);
    }

    /** In strict mode, a condition's warning is an error in a write, even for a row that the condition rejects. */
    void failIfStrict(Diagnostics ofQueries, boolean ignores, Shard shard) {
        for (Warning warning : ofQueries.warnings()) {
            String state = STRICT_ERRORS.get(warning.code());
            if (state != null
                    && !warning.level().equals(Warning.NOTE)
                    && !ignores
                    && context.session().isStrict()) {
                throw new EarlyFault(new ServerError(
                        new ErrPacket(warning.code(), state, warning.message().getBytes(ISO_8859_1)),
                        shard.toString()));
            }
        }
    }

    /** Sends the proxy's own SQL, and records it for VEXPLAIN QUERIES. */
    void send(ShardConnection connection, String sql) {
        Request request = new Request(connection.encode(sql), null);
        context.listener().sent(connection.shard(), request.sql());
        connection.send(request);
    }

    /** Sends the statements as one request, which stops at the first error. */
    void send(ShardConnection connection, List<String> statements) {
        context.listener().sent(connection.shard(), connection.encode(String.join(";", statements)));
        connection.send(statements);
    }

    /** Runs a write atomically. Retries it after a conflict that an unsharded server would have resolved by waiting. */
    OkPacket withRetries(Supplier<OkPacket> write) {
        SessionState session = context.session();
        long lastInsertId = session.lastInsertId();
        boolean isWholeTransaction = context.transactions().autocommits();
        Queue<Runnable> waitsForRivals = new ArrayDeque<>(1);
        return Attempts.run(context, Restart.Scope.WRITE, restarts -> {
            mayRetry = restarts + 1 < MAX_ATTEMPTS;
            try {
                return context.transactions().atomically(() -> {
                    Optional.ofNullable(waitsForRivals.poll()).ifPresent(Runnable::run);
                    return write.get();
                });
            } catch (Yielded yielded) {
                waitsForRivals.add(yielded.awaitRival);
                throw new Restart(Restart.Reason.LOST_RACE, ErrorCode.DEADLOCK.error());
            } catch (SqlError error) {
                session.setLastInsertId(lastInsertId);
                boolean rolledBack = error.is(ErrorCode.DEADLOCK) || error.is(ErrorCode.SNAPSHOT_MOVED);
                boolean raced = error instanceof KeyTaken || (rolledBack && isWholeTransaction);
                throw raced && mayRetry ? new Restart(Restart.Reason.LOST_RACE, error) : error;
            }
        });
    }

    /** As {@link #withRetries}; empty, with nothing changed, if the write throws {@link Declined}. */
    Optional<OkPacket> unlessDeclined(Supplier<OkPacket> write) {
        try {
            return Optional.of(withRetries(write));
        } catch (Declined declined) {
            context.answer().forgetDiagnostics();
            return Optional.empty();
        }
    }
}
