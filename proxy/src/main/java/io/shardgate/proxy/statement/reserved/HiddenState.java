package io.shardgate.proxy.statement.reserved;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.execution.Planning;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.session.connections.Inspection;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.session.connections.VariableCapture;
import io.shardgate.proxy.session.state.Activity;
import io.shardgate.proxy.session.state.SessionState;
import io.shardgate.proxy.session.state.Settings;
import io.shardgate.proxy.session.state.SystemVariables;
import io.shardgate.proxy.transaction.Restart;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.AccessedTables;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.SessionItem;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.Shard;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Tracks the session state that stored code changes, without parsing that code. Each connection on which it may have
 * run is inspected afterwards, and reset before another client gets it. Changed variables are copied into the session.
 * Temporary tables, prepared statements and named locks keep the connection reserved.
 */
public final class HiddenState {
    private final ReservedConnections reserved;
    private final Activity activity;

    /** The connections to inspect after the running statement. Statements nested inside it share them. */
    private final Map<Shard, Inspection> inspections = new LinkedHashMap<>();

    /** The shards whose connections stay reserved because earlier statements left state on them. */
    private final Set<Shard> kept = new HashSet<>();

    public HiddenState(ReservedConnections reserved, Activity activity) {
        this.reserved = reserved;
        this.activity = activity;
    }

    /** Runs a planned statement. A multi-shard write is rolled back if the state that it leaves can't be tracked. */
    public OkPacket follow(Planning.Planned planned, Supplier<OkPacket> statement) {
        StatementContext context = planned.context();
        AccessedTables accessed = planned.routed().accessed();
        if (!accessed.touchesSession()) {
            return statement.get();
        }
        boolean writes = planned.routed().effects().access() == Effects.Access.WRITE;
        Shard only = planned.shard();
        if (only != null) {
            return follow(context, List.of(only), () -> {
                OkPacket end = statement.get();
                if (!writes) {
                    // A view may call LAST_INSERT_ID(expr).
                    context.session()
                            .setLastInsertId(
                                    requireNonNull(inspections.get(only)).lastInsertId());
                }
                return end;
            });
        }
        boolean anyOpaque = accessed.uses().stream().anyMatch(AccessedTables.Use::opaque);
        List<Shard> shards = accessed.uses().stream()
                .filter(use -> use.opaque() || !anyOpaque)
                .map(use -> use.table().keyspace())
                .distinct()
                .sorted()
                .flatMap(keyspace -> context.catalog().vschema().whole().keyspace(keyspace).stream())
                .flatMap(keyspace -> keyspace.shards().stream())
                .toList();
        return writes
                ? context.transactions().atomically(() -> follow(context, shards, statement))
                : follow(context, shards, statement);
    }

    /** Runs a statement that may run stored code on these shards. */
    public OkPacket follow(StatementContext context, List<Shard> shards, Supplier<OkPacket> statement) {
        if (!inspections.isEmpty()) {
            watch(context.session(), shards);
            return statement.get();
        }
        try {
            watch(context.session(), shards);
            OkPacket end;
            try {
                end = statement.get();
            } catch (SqlError | Restart failure) {
                try {
                    captureState(context);
                } catch (SqlError secondary) {
                    failure.addSuppressed(secondary);
                }
                throw failure;
            }
            captureState(context);
            return end;
        } finally {
            Stream.concat(shards.stream(), inspections.keySet().stream())
                    .filter(shard -> !kept.contains(shard))
                    .forEach(shard -> reserved.unreserve(shard, ReservedConnections.Reason.STORED_CODE));
            inspections.clear();
        }
    }

    /** Call when the session has released all its connections. */
    public void forget() {
        kept.clear();
    }

    private void watch(SessionState session, List<Shard> shards) {
        for (Shard shard : shards) {
            inspections.computeIfAbsent(
                    shard,
                    key -> new Inspection(
                            reserved.reserve(shard, ReservedConnections.Reason.STORED_CODE), session.lastInsertId()));
        }
    }

    private void captureState(StatementContext context) {
        SessionState session = context.session();
        Map<String, String> changes = new HashMap<>();
        List<SqlError> refusals = new ArrayList<>();
        for (Inspection inspection : inspections.values()) {
            try {
                inspection.statementEnded(session.settings());
                Inspection.LocalState localState = inspection.localState();
                changesOn(inspection, localState, refusals).forEach((key, value) -> {
                    String other = changes.put(key, value);
                    if (other != null && (key.startsWith("@") || !other.equals(value))) {
                        refusals.add(
                                ErrorCode.UNSUPPORTED.error("stored code that assigns " + key + " on several shards"));
                    }
                });
                keepOrFree(context, inspection, localState).ifPresent(refusals::add);
            } catch (SqlError unknownState) {
                inspection.connection().backend().close();
                refusals.add(unknownState);
            }
        }
        if (!refusals.isEmpty()) {
            throw refusals.getFirst();
        }
        session.setSettings(session.settings().with(changes));
    }

    private static Map<String, String> changesOn(
            Inspection inspection, Inspection.LocalState localState, List<SqlError> refusals) {
        ShardConnection connection = inspection.connection();
        Settings known = connection.settings();
        Set<String> settings = new LinkedHashSet<>();
        Map<String, String> shown = inspection.changedSettings();
        shown.forEach((name, value) -> {
            if (mayChange(name, value)) {
                settings.addAll(SystemVariables.linkedTo(name));
            } else {
                inspection.restore(name);
                refusals.add(ErrorCode.STORED_CODE_LEFT_STATE.error(name + " = " + value));
            }
        });
        if (!settings.isEmpty()) {
            // Settings come first, because user variables' names must be sent in the new client character set.
            Settings changed = known.with(VariableCapture.read(connection, List.copyOf(settings)));
            boolean clockRuns = "DEFAULT".equals(shown.get(Settings.TIMESTAMP));
            connection.changed(clockRuns ? changed.with(Settings.TIMESTAMP, "DEFAULT") : changed);
        }
        Map<String, String> changes = new HashMap<>();
        settings.forEach(key -> changes.put(key, connection.settings().get(key).orElse("DEFAULT")));
        if (!localState.variables().isEmpty()) {
            Map<String, String> values = VariableCapture.read(connection, List.copyOf(localState.variables()));
            values.entrySet()
                    .removeIf(entry ->
                            entry.getValue().equals(known.get(entry.getKey()).orElse(Settings.NEVER_SET)));
            connection.changed(connection.settings().with(values));
            changes.putAll(values);
        }
        return changes;
    }

    private static boolean mayChange(String name, String value) {
        return SystemVariables.isReplayable(name, value)
                && !SystemVariables.changesLogs(name)
                && !SystemVariables.isDenied(name, false)
                && SessionItem.ofVariable(name).isEmpty();
    }

    /** Decides whether the connection stays reserved. Named locks may stay only on the shard that serves GET_LOCK(). */
    private Optional<SqlError> keepOrFree(
            StatementContext context, Inspection inspection, Inspection.LocalState localState) {
        ShardConnection connection = inspection.connection();
        Keyspace first = context.catalog().vschema().firstKeyspace();
        boolean keepsLocks = connection.shard().equals(first.shards().getFirst())
                && (localState.namedLocks() || activity.namedLockThread() != 0);
        if (keepsLocks || localState.preparedStatements() || inspection.mayHaveTemporaryTables()) {
            kept.add(connection.shard());
        } else {
            kept.remove(connection.shard());
        }
        return !keepsLocks && inspection.releaseNamedLocks()
                ? Optional.of(ErrorCode.STORED_CODE_LEFT_STATE.error("a named lock on shard " + connection.shard()))
                : Optional.empty();
    }
}
