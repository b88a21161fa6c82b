package io.shardgate.proxy.handler;

import io.shardgate.proxy.execution.OwnResult;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.execution.write.LoadData;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.session.state.Activity;
import io.shardgate.proxy.statement.ddl.Definitions;
import io.shardgate.proxy.statement.explain.Explain;
import io.shardgate.proxy.statement.explain.Vexplain;
import io.shardgate.proxy.statement.locks.TableLocks;
import io.shardgate.proxy.statement.objects.Databases;
import io.shardgate.proxy.statement.objects.StoredPrograms;
import io.shardgate.proxy.statement.objects.TableMaintenance;
import io.shardgate.proxy.statement.prepare.NamedStatements;
import io.shardgate.proxy.statement.query.Admission;
import io.shardgate.proxy.statement.query.QueryRunner;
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
import io.shardgate.routing.planner.statement.TransactionStatement;
import io.shardgate.routing.semantics.binding.StoredTable;
import io.shardgate.routing.sql.syntax.QualifiedName;
import io.shardgate.vschema.Shard;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Hands each of a session's statements to the code for its kind, and keeps the locks and other state that they leave. */
final class StatementDispatcher {
    private final SessionServices services;
    private final TransactionManager transactions;
    private final KnownSettings knownSettings;
    private final Activity activity;
    private final ReservedConnections reserved;
    private final TableLocks tableLocks;
    private final NamedLocks namedLocks;
    private final HiddenState hiddenState;
    private final Admission admission;
    private final QueryRunner queries;
    private final TemporaryTables temporaryTables;
    private final NamedStatements prepared = new NamedStatements();

    /** The target of the previous statement, if that was a USE of more than a keyspace. */
    private @Nullable String justUsedTarget;

    StatementDispatcher(
            SessionServices services,
            TransactionManager transactions,
            Activity activity,
            TableLocks tableLocks,
            KnownSettings knownSettings) {
        this.services = services;
        this.transactions = transactions;
        this.knownSettings = knownSettings;
        this.activity = activity;
        this.reserved = new ReservedConnections(transactions);
        this.tableLocks = tableLocks;
        this.namedLocks = new NamedLocks(reserved, activity);
        this.hiddenState = new HiddenState(reserved, activity);
        this.admission = new Admission(
                tableLocks, reserved, () -> services.current().control().schema());
        this.queries = new QueryRunner(admission, namedLocks, hiddenState);
        this.temporaryTables =
                new TemporaryTables(reserved, () -> services.current().control(), queries::run);
    }

    OkPacket run(StatementContext context) {
        admission.await(context, Set.of());
        String target = justUsedTarget;
        justUsedTarget = null;
        if (target != null && Targets.isAskedBack(context.tokens())) {
            return OwnResult.send(context, List.of("DATABASE()"), List.of(List.of(target)));
        }
        Statement read = context.statement();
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
                use(name);
                justUsedTarget = name.equals(context.session().keyspace()) ? null : name;
                yield StatementContext.DONE;
            }
            case TransactionStatement statement -> {
                transactions.execute(statement).forEach(warning -> context.warn(warning.error()));
                if (statement instanceof TransactionStatement.Begin) {
                    tableLocks.unlock();
                }
                transactionChanged(statement);
                yield StatementContext.DONE;
            }
            case SetVariables set ->
                done(() -> new SetStatement(context, queries, knownSettings).run(set.assignments()));
            case Load load -> {
                admit(context, List.of(load.table()), true);
                yield LoadData.run(context, load, services.current().checks().triggers());
            }
            case Show show ->
                new ShowStatement(context, queries)
                        .run(show, services.current().transactionServices().recovery());
            case Statement.Definition(Ddl ddl) -> define(context, ddl);
            case Statement.NextValues next -> NextValues.run(context, next, queries);
            case Statement.Vexplain vexplain -> Vexplain.run(context, vexplain, queries);
            case Statement.Explain explain -> Explain.run(context, explain, queries);
            case SessionStatement statement -> runOfSession(context, statement);
            case ObjectStatement statement -> runOfObject(context, statement);
        };
    }

    void use(String target) {
        justUsedTarget = null;
        Targets.use(
                target,
                services.access().vschema(),
                activity.session(),
                transactions.holdsState() || tableLocks.holdsLocks());
    }

    Admission admission() {
        return admission;
    }

    /** Whether the event loop may skip {@link #run}, which has extra work after a USE and under LOCK TABLES. */
    boolean mayBeBypassed() {
        return justUsedTarget == null && !tableLocks.holdsLocks();
    }

    /** BEGIN and AND CHAIN may end one transaction and leave the next open, which has used no table yet. */
    void transactionChanged(TransactionStatement statement) {
        if (statement instanceof TransactionStatement.Begin || statement instanceof TransactionStatement.End) {
            tableLocks.endUses();
        }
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
            case SessionStatement.Kill kill ->
                done(() -> Kill.run(context, kill, queries, services.current().clients()));
            case SessionStatement.LockTables lock ->
                done(() -> tableLocks.lock(context, lock, services.current().shards()));
            case SessionStatement.UnlockTables unlock -> {
                if (tableLocks.holdsLocks()) {
                    transactions.commit();
                }
                yield done(tableLocks::unlock);
            }
            case SessionStatement.FlushTables flush -> done(transactions::commit);
            case SessionStatement.EndAndRelease(TransactionStatement.End end) -> {
                transactions.execute(end);
                yield done(context.session().client().connection()::closeAfterCommand);
            }
            case SessionStatement.GetDiagnostics get -> done(() -> GetDiagnostics.run(context, get));
            case SessionStatement.PurgeGtids purge -> done(() -> context.note(ErrorCode.GTIDS_IGNORED.error()));
        };
    }

    private OkPacket runOfObject(StatementContext context, ObjectStatement statement) {
        return switch (statement) {
            case ObjectStatement.Temporary temporary -> temporaryTables.run(context);
            case ObjectStatement.Program program ->
                StoredPrograms.define(context, program, services.current().control());
            case ObjectStatement.Call call -> {
                admission.await(
                        context,
                        Set.of(AccessedTables.Use.ofRoutine(
                                context.keyspace(call.procedure().keyspace()).name())));
                yield StoredPrograms.call(context, call);
            }
            case ObjectStatement.CreateDatabase create -> Databases.create(context, create);
            case ObjectStatement.AlterDatabase alter -> Databases.alter(context, alter);
            case ObjectStatement.Maintenance maintenance -> {
                admit(
                        context,
                        maintenance.tables(),
                        maintenance.upkeep() == ObjectStatement.Upkeep.OPTIMIZE
                                || maintenance.upkeep() == ObjectStatement.Upkeep.REPAIR);
                yield TableMaintenance.run(
                        context, maintenance, services.current().statistics());
            }
        };
    }

    private OkPacket define(StatementContext context, Ddl ddl) {
        if (TemporaryTables.concern(context, ddl)) {
            return temporaryTables.change(context, ddl, this::run);
        }
        transactions.commitForDdl();
        tableLocks.endUses();
        admit(context, ddl.targets(), true);
        return new Definitions(services.current().control(), context.ids(), tableLocks).run(context, ddl);
    }

    private void admit(StatementContext context, List<QualifiedName> names, boolean write) {
        PlanningContext planning = context.planningContext();
        Set<AccessedTables.Use> uses = names.stream()
                .map(name -> StoredTable.locate(name, planning.catalog(), planning.keyspace())
                        .table()
                        .name())
                .filter(table -> !planning.catalog().temporary().contains(table))
                .map(table -> new AccessedTables.Use(table, write, false))
                .collect(Collectors.toUnmodifiableSet());
        admission.await(context, uses);
    }

    private static OkPacket done(Runnable action) {
        action.run();
        return StatementContext.DONE;
    }
}
