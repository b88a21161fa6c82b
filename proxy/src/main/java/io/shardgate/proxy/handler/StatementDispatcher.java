package io.shardgate.proxy.handler;

import io.shardgate.proxy.execution.AccessCheck;
import io.shardgate.proxy.execution.OwnResult;
import io.shardgate.proxy.execution.Services;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.execution.write.LoadData;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.session.state.Activity;
import io.shardgate.proxy.session.state.SessionState;
import io.shardgate.proxy.statement.ddl.Definitions;
import io.shardgate.proxy.statement.explain.Explain;
import io.shardgate.proxy.statement.explain.Vexplain;
import io.shardgate.proxy.statement.locks.LockingQueryRunner;
import io.shardgate.proxy.statement.locks.TableLocks;
import io.shardgate.proxy.statement.objects.Databases;
import io.shardgate.proxy.statement.objects.StoredPrograms;
import io.shardgate.proxy.statement.objects.TableMaintenance;
import io.shardgate.proxy.statement.prepare.NamedStatements;
import io.shardgate.proxy.statement.reserved.HiddenState;
import io.shardgate.proxy.statement.reserved.NamedLocks;
import io.shardgate.proxy.statement.reserved.ReservedConnections;
import io.shardgate.proxy.statement.reserved.TemporaryTables;
import io.shardgate.proxy.statement.set.GetDiagnostics;
import io.shardgate.proxy.statement.set.KnownSettings;
import io.shardgate.proxy.statement.set.SetStatement;
import io.shardgate.proxy.statement.show.ShowStatement;
import io.shardgate.proxy.transaction.TransactionManager;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.AccessedTables;
import io.shardgate.routing.plan.PlanningContext;
import io.shardgate.routing.planner.ddl.Ddl;
import io.shardgate.routing.planner.statement.Load;
import io.shardgate.routing.planner.statement.ObjectStatement;
import io.shardgate.routing.planner.statement.SessionStatement;
import io.shardgate.routing.planner.statement.SetVariables;
import io.shardgate.routing.planner.statement.Show;
import io.shardgate.routing.planner.statement.Statement;
import io.shardgate.routing.planner.statement.StatementReader;
import io.shardgate.routing.planner.statement.TransactionStatement;
import io.shardgate.routing.semantics.binding.StoredTable;
import io.shardgate.routing.sql.syntax.QualifiedName;
import io.shardgate.vschema.Shard;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Runs one session's statements of any kind, and keeps what they leave for later ones. */
final class StatementDispatcher {
    private final KnownSettings knownSettings;
    private final Activity activity;
    private final ReservedConnections reserved;
    private final TableLocks tableLocks;
    private final NamedLocks namedLocks;
    private final HiddenState hiddenState;
    private final LockingQueryRunner queries;
    private final TemporaryTables temporaryTables;
    private final NamedStatements prepared = new NamedStatements();

    /** What the previous statement gave to USE, if that was more than a keyspace. */
    private @Nullable String justUsedTarget;

    StatementDispatcher(
            TransactionManager transactions, Activity activity, TableLocks tableLocks, KnownSettings knownSettings) {
        this.knownSettings = knownSettings;
        this.activity = activity;
        this.reserved = new ReservedConnections(transactions);
        this.tableLocks = tableLocks;
        this.namedLocks = new NamedLocks(reserved, activity);
        this.hiddenState = new HiddenState(reserved, activity);
        this.queries = new LockingQueryRunner(tableLocks, namedLocks, hiddenState);
        this.temporaryTables = new TemporaryTables(reserved, queries::run);
    }

    OkPacket run(StatementContext context) {
        String target = justUsedTarget;
        justUsedTarget = null;
        if (target != null && Targets.isAskedBack(context.tokens())) {
            return OwnResult.send(context, List.of("DATABASE()"), List.of(List.of(target)));
        }
        Statement read = StatementReader.read(context.tokens());
        Permissions.require(context, read);
        List<Shard> withCode = UnplannedCode.of(context, read);
        return withCode.isEmpty()
                ? run(context, read)
                : hiddenState.follow(context, withCode, () -> run(context, read));
    }

    private OkPacket run(StatementContext context, Statement read) {
        return switch (read) {
            case Statement.Data data -> Deadline.run(context, activity, () -> queries.run(context));
            case Statement.Empty empty -> {
                if (context.tokens().textStart() == context.tokens().textEnd()) {
                    throw ErrorCode.EMPTY_QUERY.error();
                }
                yield StatementContext.DONE;
            }
            case Statement.Use(String name) -> {
                use(name, context.services(), context.session(), context.transactions());
                justUsedTarget = name.equals(context.session().keyspace()) ? null : name;
                yield StatementContext.DONE;
            }
            case TransactionStatement statement -> {
                context.transactions().execute(statement).forEach(warning -> context.warn(warning.error()));
                if (statement instanceof TransactionStatement.Begin) {
                    tableLocks.unlock();
                }
                yield StatementContext.DONE;
            }
            case SetVariables set -> SetStatement.run(context, set, queries, knownSettings);
            case Load load -> {
                admit(context, List.of(load.table()), true);
                yield LoadData.run(context, load);
            }
            case Show show -> ShowStatement.run(context, show, queries);
            case Statement.Definition(Ddl ddl) -> define(context, ddl);
            case Statement.NextValues next -> NextValues.run(context, next);
            case Statement.Vexplain vexplain -> Vexplain.run(context, vexplain, queries);
            case Statement.Explain explain -> Explain.run(context, explain, queries);
            case SessionStatement statement -> runOfSession(context, statement);
            case ObjectStatement statement -> runOfObject(context, statement);
        };
    }

    void use(String target, Services services, SessionState session, TransactionManager transactions) {
        justUsedTarget = null;
        Targets.use(target, services, session, transactions.holdsState() || tableLocks.holdsLocks());
    }

    boolean hasJustUsedTarget() {
        return justUsedTarget != null;
    }

    /** A shard whose connection has gone with locks or temporary tables of the session's. */
    @Nullable
    Shard lost() {
        Shard shard = reserved.lost();
        return shard != null ? shard : tableLocks.lost();
    }

    /** After the session's reserved connections have been given up. */
    void reset() {
        reserved.forget();
        namedLocks.forget();
        hiddenState.forget();
        tableLocks.unlock();
        tableLocks.endUses();
        prepared.clear();
    }

    void close() {
        prepared.clear();
    }

    private OkPacket runOfSession(StatementContext context, SessionStatement statement) {
        return switch (statement) {
            case SessionStatement.Prepare prepare -> prepared.prepare(context, prepare);
            case SessionStatement.Execute execute -> run(prepared.bind(context, execute));
            case SessionStatement.Deallocate(String name) -> done(() -> prepared.deallocate(name));
            case SessionStatement.Kill kill -> done(() -> Kill.run(context, kill, queries));
            case SessionStatement.LockTables lock -> done(() -> tableLocks.lock(context, lock));
            case SessionStatement.UnlockTables unlock -> {
                if (tableLocks.holdsLocks()) {
                    context.transactions().commit();
                }
                yield done(tableLocks::unlock);
            }
            case SessionStatement.FlushTables flush -> done(context.transactions()::commit);
            case SessionStatement.EndAndRelease(TransactionStatement.End end) -> {
                context.transactions().execute(end);
                yield done(context.session().client().connection()::closeAfterCommand);
            }
            case SessionStatement.GetDiagnostics get -> done(() -> GetDiagnostics.run(context, get));
            case SessionStatement.PurgeGtids purge -> done(() -> context.note(ErrorCode.GTIDS_IGNORED.error()));
        };
    }

    private OkPacket runOfObject(StatementContext context, ObjectStatement statement) {
        return switch (statement) {
            case ObjectStatement.Temporary temporary -> temporaryTables.run(context);
            case ObjectStatement.Program program -> StoredPrograms.define(context, program);
            case ObjectStatement.Call call -> {
                tableLocks.admit(Set.of(AccessedTables.Use.ofRoutine(
                        context.keyspace(call.procedure().keyspace()).name())));
                yield StoredPrograms.call(context, call);
            }
            case ObjectStatement.CreateDatabase create -> Databases.create(context, create);
            case ObjectStatement.AlterDatabase alter -> Databases.alter(context, alter);
            case ObjectStatement.Maintenance maintenance -> {
                admit(
                        context,
                        maintenance.tables(),
                        context.tokens().is(0, "OPTIMIZE") || context.tokens().is(0, "REPAIR"));
                yield TableMaintenance.run(context, maintenance);
            }
        };
    }

    private OkPacket define(StatementContext context, Ddl ddl) {
        if (TemporaryTables.concern(context, ddl)) {
            return temporaryTables.change(context, ddl, this::run);
        }
        context.transactions().commitForDdl();
        tableLocks.endUses();
        admit(context, ddl.targets(), true);
        return Definitions.run(context, ddl);
    }

    private void admit(StatementContext statementContext, List<QualifiedName> names, boolean write) {
        PlanningContext context = statementContext.planningContext();
        Set<AccessedTables.Use> uses = names.stream()
                .map(name -> StoredTable.locate(name, context.catalog(), context.keyspace())
                        .table()
                        .name())
                .filter(table -> !context.catalog().temporary().contains(table))
                .map(table -> new AccessedTables.Use(table, write, false))
                .collect(Collectors.toUnmodifiableSet());
        AccessCheck.requireTables(statementContext, uses);
        tableLocks.admit(uses);
    }

    private static OkPacket done(Runnable action) {
        action.run();
        return StatementContext.DONE;
    }
}
