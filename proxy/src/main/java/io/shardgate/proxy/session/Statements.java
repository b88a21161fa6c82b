package io.shardgate.proxy.session;

import io.shardgate.proxy.ddl.Definitions;
import io.shardgate.proxy.execution.Admission;
import io.shardgate.proxy.execution.Execution;
import io.shardgate.proxy.execution.OwnResult;
import io.shardgate.proxy.execution.Services;
import io.shardgate.proxy.explain.Explain;
import io.shardgate.proxy.explain.Vexplain;
import io.shardgate.proxy.locks.Queries;
import io.shardgate.proxy.locks.TableLocks;
import io.shardgate.proxy.objects.Databases;
import io.shardgate.proxy.objects.StoredPrograms;
import io.shardgate.proxy.objects.TableMaintenance;
import io.shardgate.proxy.pinned.HiddenState;
import io.shardgate.proxy.pinned.NamedLocks;
import io.shardgate.proxy.pinned.Pins;
import io.shardgate.proxy.pinned.TemporaryTables;
import io.shardgate.proxy.prepared.NamedStatements;
import io.shardgate.proxy.protocol.OkPacket;
import io.shardgate.proxy.show.ShowStatement;
import io.shardgate.proxy.state.Activity;
import io.shardgate.proxy.state.SessionState;
import io.shardgate.proxy.transaction.Transactions;
import io.shardgate.proxy.variables.GetDiagnostics;
import io.shardgate.proxy.variables.KnownSettings;
import io.shardgate.proxy.variables.SetStatement;
import io.shardgate.proxy.write.LoadData;
import io.shardgate.routing.binding.StoredTable;
import io.shardgate.routing.ddl.Ddl;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.Footprint;
import io.shardgate.routing.plan.PlanningContext;
import io.shardgate.routing.statement.Load;
import io.shardgate.routing.statement.ObjectStatement;
import io.shardgate.routing.statement.SessionStatement;
import io.shardgate.routing.statement.SetVariables;
import io.shardgate.routing.statement.Show;
import io.shardgate.routing.statement.Statement;
import io.shardgate.routing.statement.StatementReader;
import io.shardgate.routing.statement.TransactionStatement;
import io.shardgate.routing.syntax.QualifiedName;
import io.shardgate.vschema.Shard;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Runs one session's statements of any kind, and keeps what they leave for later ones. */
final class Statements {
    private final KnownSettings knownSettings;
    private final Activity activity;
    private final Pins pins;
    private final TableLocks tableLocks;
    private final NamedLocks namedLocks;
    private final HiddenState hiddenState;
    private final Queries queries;
    private final TemporaryTables temporaryTables;
    private final NamedStatements prepared = new NamedStatements();

    /** What the previous statement gave to USE, if that was more than a keyspace. */
    private @Nullable String justUsedTarget;

    Statements(Transactions transactions, Activity activity, TableLocks tableLocks, KnownSettings knownSettings) {
        this.knownSettings = knownSettings;
        this.activity = activity;
        this.pins = new Pins(transactions);
        this.tableLocks = tableLocks;
        this.namedLocks = new NamedLocks(pins, activity);
        this.hiddenState = new HiddenState(pins, activity);
        this.queries = new Queries(tableLocks, namedLocks, hiddenState);
        this.temporaryTables = new TemporaryTables(pins, queries::run);
    }

    OkPacket run(Execution execution) {
        String target = justUsedTarget;
        justUsedTarget = null;
        if (target != null && Targets.isAskedBack(execution.tokens())) {
            return OwnResult.send(execution, List.of("DATABASE()"), List.of(List.of(target)));
        }
        Statement read = StatementReader.read(execution.tokens());
        Permissions.require(execution, read);
        List<Shard> withCode = UnplannedCode.of(execution, read);
        return withCode.isEmpty()
                ? run(execution, read)
                : hiddenState.follow(execution, withCode, () -> run(execution, read));
    }

    private OkPacket run(Execution execution, Statement read) {
        return switch (read) {
            case Statement.Data data -> Deadline.run(execution, activity, () -> queries.run(execution));
            case Statement.Empty empty -> {
                if (execution.tokens().textStart() == execution.tokens().textEnd()) {
                    throw ErrorCode.EMPTY_QUERY.error();
                }
                yield Execution.DONE;
            }
            case Statement.Use(String name) -> {
                use(name, execution.services(), execution.session(), execution.transactions());
                justUsedTarget = name.equals(execution.session().keyspace()) ? null : name;
                yield Execution.DONE;
            }
            case TransactionStatement statement -> {
                execution.transactions().execute(statement).forEach(warning -> execution.warn(warning.error()));
                if (statement instanceof TransactionStatement.Begin) {
                    tableLocks.unlock();
                }
                yield Execution.DONE;
            }
            case SetVariables set -> SetStatement.run(execution, set, queries, knownSettings);
            case Load load -> {
                admit(execution, List.of(load.table()), true);
                yield LoadData.run(execution, load);
            }
            case Show show -> ShowStatement.run(execution, show, queries);
            case Statement.Definition(Ddl ddl) -> define(execution, ddl);
            case Statement.NextValues next -> NextValues.run(execution, next);
            case Statement.Vexplain vexplain -> Vexplain.run(execution, vexplain, queries);
            case Statement.Explain explain -> Explain.run(execution, explain, queries);
            case SessionStatement statement -> runOfSession(execution, statement);
            case ObjectStatement statement -> runOfObject(execution, statement);
        };
    }

    void use(String target, Services services, SessionState session, Transactions transactions) {
        justUsedTarget = null;
        Targets.use(target, services, session, transactions.holdsState() || tableLocks.holdsLocks());
    }

    boolean hasJustUsedTarget() {
        return justUsedTarget != null;
    }

    /** A shard whose connection has gone with locks or temporary tables of the session's. */
    @Nullable
    Shard lost() {
        Shard shard = pins.lost();
        return shard != null ? shard : tableLocks.lost();
    }

    /** After the session's pinned connections have been given up. */
    void reset() {
        pins.forget();
        namedLocks.forget();
        hiddenState.forget();
        tableLocks.unlock();
        tableLocks.endUses();
        prepared.clear();
    }

    void close() {
        prepared.clear();
    }

    private OkPacket runOfSession(Execution execution, SessionStatement statement) {
        return switch (statement) {
            case SessionStatement.Prepare prepare -> prepared.prepare(execution, prepare);
            case SessionStatement.Execute execute -> run(prepared.bind(execution, execute));
            case SessionStatement.Deallocate(String name) -> done(() -> prepared.deallocate(name));
            case SessionStatement.Kill kill -> done(() -> Kill.run(execution, kill, queries));
            case SessionStatement.LockTables lock -> done(() -> tableLocks.lock(execution, lock));
            case SessionStatement.UnlockTables unlock -> {
                if (tableLocks.holdsLocks()) {
                    execution.transactions().commit();
                }
                yield done(tableLocks::unlock);
            }
            case SessionStatement.FlushTables flush -> done(execution.transactions()::commit);
            case SessionStatement.EndAndRelease(TransactionStatement.End end) -> {
                execution.transactions().execute(end);
                yield done(execution.session().client().connection()::closeAfterCommand);
            }
            case SessionStatement.GetDiagnostics get -> done(() -> GetDiagnostics.run(execution, get));
            case SessionStatement.PurgeGtids purge -> done(() -> execution.note(ErrorCode.GTIDS_IGNORED.error()));
        };
    }

    private OkPacket runOfObject(Execution execution, ObjectStatement statement) {
        return switch (statement) {
            case ObjectStatement.Temporary temporary -> temporaryTables.run(execution);
            case ObjectStatement.Program program -> StoredPrograms.define(execution, program);
            case ObjectStatement.Call call -> {
                tableLocks.admit(Set.of(Footprint.Use.ofRoutine(
                        execution.keyspace(call.procedure().keyspace()).name())));
                yield StoredPrograms.call(execution, call);
            }
            case ObjectStatement.CreateDatabase create -> Databases.create(execution, create);
            case ObjectStatement.AlterDatabase alter -> Databases.alter(execution, alter);
            case ObjectStatement.Maintenance maintenance -> {
                admit(
                        execution,
                        maintenance.tables(),
                        execution.tokens().is(0, "OPTIMIZE")
                                || execution.tokens().is(0, "REPAIR"));
                yield TableMaintenance.run(execution, maintenance);
            }
        };
    }

    private OkPacket define(Execution execution, Ddl ddl) {
        if (TemporaryTables.concern(execution, ddl)) {
            return temporaryTables.change(execution, ddl, this::run);
        }
        execution.transactions().commitForDdl();
        tableLocks.endUses();
        admit(execution, ddl.targets(), true);
        return Definitions.run(execution, ddl);
    }

    private void admit(Execution execution, List<QualifiedName> names, boolean write) {
        PlanningContext context = execution.planningContext();
        Set<Footprint.Use> uses = names.stream()
                .map(name -> StoredTable.locate(name, context.catalog(), context.keyspace())
                        .table()
                        .name())
                .filter(table -> !context.catalog().temporary().contains(table))
                .map(table -> new Footprint.Use(table, write, false))
                .collect(Collectors.toUnmodifiableSet());
        Admission.requireTables(execution, uses);
        tableLocks.admit(uses);
    }

    private static OkPacket done(Runnable action) {
        action.run();
        return Execution.DONE;
    }
}
