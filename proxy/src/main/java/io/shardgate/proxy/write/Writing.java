package io.shardgate.proxy.write;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.shardgate.proxy.backend.Request;
import io.shardgate.proxy.exchange.EarlyFault;
import io.shardgate.proxy.exchange.ExactValues;
import io.shardgate.proxy.exchange.Exchanges;
import io.shardgate.proxy.execution.Execution;
import io.shardgate.proxy.execution.LookedUp;
import io.shardgate.proxy.protocol.ErrPacket;
import io.shardgate.proxy.protocol.OkPacket;
import io.shardgate.proxy.protocol.ServerError;
import io.shardgate.proxy.protocol.ServerStatus;
import io.shardgate.proxy.shard.Lease;
import io.shardgate.proxy.state.Diagnostics;
import io.shardgate.proxy.state.SessionState;
import io.shardgate.proxy.state.Settings;
import io.shardgate.proxy.state.Warning;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.route.Route;
import io.shardgate.vschema.Shard;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One execution of a write: its connections, with one time on all, and its tries. */
final class Writing {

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

    private final Execution execution;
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

    Writing(Execution execution, Effects effects) {
        this.execution = execution;
        this.effects = effects;
        this.settings = execution.settingsFor(effects);
    }

    Execution execution() {
        return execution;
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
    Lease forClient(Shard shard) {
        return open(shard, Effects.Access.WRITE).use(settings);
    }

    /** The transaction's connection, ready for exact values. */
    Lease forValues(Shard shard) {
        return open(shard, Effects.Access.WRITE).use(ExactValues.forLoading(settings));
    }

    Lease open(Shard shard, Effects.Access access) {
        return execution.transactions().open(List.of(shard), access).getFirst();
    }

    /** The shards that can have a route's rows, by its lookups too. */
    List<Shard> targets(Route route) {
        LookedUp.narrow(execution, route, Effects.Access.WRITE);
        return route.targets(execution.arguments());
    }

    /** Runs the steps that put what the statement reads on the coordinator. */
    Exchanges exchanges(Shard coordinator) {
        return new Exchanges(execution, coordinator, settings, Effects.Access.SHARED_LOCK);
    }

    /** A filter that only warns in a query fails a write in strict mode, also on a row that it rejects. */
    void failIfStrict(Diagnostics ofQueries, boolean ignores, Shard shard) {
        for (Warning warning : ofQueries.warnings()) {
            String state = STRICT_ERRORS.get(warning.code());
            if (state != null
                    && !warning.level().equals(Warning.NOTE)
                    && !ignores
                    && execution.session().isStrict()) {
                throw new EarlyFault(new ServerError(
                        new ErrPacket(warning.code(), state, warning.message().getBytes(ISO_8859_1)),
                        shard.toString()));
            }
        }
    }

    static OkPacket withWarningCount(OkPacket end, int count) {
        return end.withInfo(end.info().replaceFirst("\\d+$", Integer.toString(count)));
    }

    /** Sends SQL of our own, which VEXPLAIN QUERIES then lists. */
    void send(Lease lease, String sql) {
        Request request = new Request(lease.encode(sql), null);
        execution.trace(lease.shard(), request.sql());
        lease.send(request);
    }

    /** As one request, which stops at its first error. */
    void send(Lease lease, List<String> statements) {
        execution.trace(lease.shard(), lease.encode(String.join(";", statements)));
        lease.send(statements);
    }

    /** Reads the rows of the query that was sent. */
    static void read(Lease lease, Consumer<byte[] @Nullable []> each) {
        lease.readRows().forEach(false, each);
    }

    /** Runs a write all or nothing, and again where it lost a race that one server would have settled by waiting. */
    OkPacket inTries(Supplier<OkPacket> write) {
        SessionState session = execution.session();
        Settings variables = session.settings();
        long lastInsertId = session.lastInsertId();
        boolean isWholeTransaction =
                session.autocommit() && (execution.transactions().statusFlags() & ServerStatus.IN_TRANSACTION) == 0;
        Runnable first = () -> {};
        for (int tries = 1; ; tries++) {
            mayYield = tries < MOST_TRIES;
            Runnable awaited = first;
            try {
                return execution.transactions().atomically(() -> {
                    awaited.run();
                    return write.get();
                });
            } catch (Yielded yielded) {
                first = yielded.awaitRival;
            } catch (SqlError error) {
                boolean raced = error instanceof KeyTaken
                        || (error.code() == ErrorCode.DEADLOCK.number() && isWholeTransaction);
                if (!raced || !mayYield) {
                    session.setLastInsertId(lastInsertId);
                    throw error;
                }
                first = () -> {};
            }
            session.setSettings(variables);
            session.setLastInsertId(lastInsertId);
            execution.answer().forgetDiagnostics();
        }
    }

    /** As {@link #inTries}; empty, with nothing changed, if the write throws {@link Declined}. */
    Optional<OkPacket> unlessDeclined(Supplier<OkPacket> write) {
        try {
            return Optional.of(inTries(write));
        } catch (Declined declined) {
            execution.answer().forgetDiagnostics();
            return Optional.empty();
        }
    }
}
