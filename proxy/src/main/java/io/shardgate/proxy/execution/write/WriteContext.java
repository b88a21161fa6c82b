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
import io.shardgate.proxy.mysql.protocol.ServerStatus;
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

/** One execution of a write: its connections, with one time on all, and its tries. */
final class WriteContext {

    private static final int MOST_TRIES = 10;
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
    private boolean mayYield;

    /** Ends a try in favour of a transaction that has written the same unique value, and waits for this one. */
    static final class Yielded extends RuntimeException {
        private static final long serialVersionUID = 1L;

        private final transient Runnable awaitRival;

        Yielded(Runnable awaitRival) {
            super(null, null, false, false);
            this.awaitRival = awaitRival;
        }
    }

    /** Undoes a try after which a dearer plan takes over. */
    static final class Declined extends RuntimeException {
        private static final long serialVersionUID = 1L;

        Declined() {
            super(null, null, false, false);
        }
    }

    /** A row that the working copy didn't have holds a key, perhaps since a moment ago. */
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

    /** Whether another try is left. */
    boolean mayYield() {
        return mayYield;
    }

    /** The transaction's connection, ready for the client's SQL. */
    ShardConnection forClient(Shard shard) {
        return open(shard, Effects.Access.WRITE).use(settings);
    }

    /** The transaction's connection, ready for exact values. */
    ShardConnection forValues(Shard shard) {
        return open(shard, Effects.Access.WRITE).use(ExactValues.forLoading(settings));
    }

    ShardConnection open(Shard shard, Effects.Access access) {
        return context.transactions().open(List.of(shard), access).getFirst();
    }

    /** The shards that can have a route's rows, by its lookups too. */
    List<Shard> targets(Route route) {
        VindexLookup.narrow(context, route, effects);
        return route.targets(context.arguments());
    }

    /** Runs the steps that put what the statement reads on the coordinator. */
    ExchangeSteps exchanges(Shard coordinator) {
        return new ExchangeSteps(context, coordinator, settings, Effects.Access.SHARED_LOCK);
    }

    /** A filter that only warns in a query fails a write in strict mode, also on a row that it rejects. */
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

    /** Sends SQL of our own, which VEXPLAIN QUERIES then lists. */
    void send(ShardConnection connection, String sql) {
        Request request = new Request(connection.encode(sql), null);
        context.trace(connection.shard(), request.sql());
        connection.send(request);
    }

    /** As one request, which stops at its first error. */
    void send(ShardConnection connection, List<String> statements) {
        context.trace(connection.shard(), connection.encode(String.join(";", statements)));
        connection.send(statements);
    }

    /** Runs a write all or nothing, and again where it lost a race that one server would have settled by waiting. */
    OkPacket inTries(Supplier<OkPacket> write) {
        SessionState session = context.session();
        long lastInsertId = session.lastInsertId();
        boolean isWholeTransaction =
                session.autocommit() && (context.transactions().statusFlags() & ServerStatus.IN_TRANSACTION) == 0;
        Queue<Runnable> waitsForRivals = new ArrayDeque<>(1);
        return Attempts.run(context, Restart.Scope.WRITE, restarts -> {
            mayYield = restarts + 1 < MOST_TRIES;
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
                throw raced && mayYield ? new Restart(Restart.Reason.LOST_RACE, error) : error;
            }
        });
    }

    /** As {@link #inTries}; empty, with nothing changed, if the write throws {@link Declined}. */
    Optional<OkPacket> unlessDeclined(Supplier<OkPacket> write) {
        try {
            return Optional.of(inTries(write));
        } catch (Declined declined) {
            context.answer().forgetDiagnostics();
            return Optional.empty();
        }
    }
}
