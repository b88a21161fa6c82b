package io.shardgate.proxy.transaction;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.mysql.client.ShardUnavailable;
import io.shardgate.proxy.session.connections.SessionConnections;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.session.state.SessionState;
import io.shardgate.proxy.session.state.Settings;
import io.shardgate.proxy.transaction.snapshot.SnapshotGate;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.TableSet;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.TableName;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Fits a session's running statement into a transaction: the open one, or one of its own where it takes several shards
 * or steps. {@link TransactionManager} documents the methods that it wraps.
 */
public final class StatementScope {
    private final SessionState session;
    private final SessionConnections connections;
    private final TransactionControl control;
    private final ShardChoice choice;

    private final StatementNeeds needs = new StatementNeeds();
    private boolean usedTables;
    private long keptWrites;
    private boolean writesOnlyTemporary;

    /** Whether an enclosing step will check for moved rows and for views that disagree. */
    private boolean checksLater;
    /** Why its transaction was rolled back. Any further step would run outside it, and so is refused. */
    private @Nullable RuntimeException rolledBackBy;

    /** Set while a write in autocommit runs on one shard, which commits it. */
    private SnapshotGate.@Nullable Commit autocommit;

    /** The last attempt at a READ COMMITTED statement, which tells what the next must hold back. */
    private @Nullable StatementViews failedViews;

    StatementScope(
            SessionState session, SessionConnections connections, TransactionControl control, ShardChoice choice) {
        this.session = session;
        this.connections = connections;
        this.control = control;
        this.choice = choice;
    }

    List<ShardConnection> open(List<Shard> targets, Effects.Access access) {
        Transaction current = enter(access);
        if (current == null && targets.size() <= 1) {
            List<ShardConnection> opened = targets.stream()
                    .map(shard -> inAutocommit(connections.acquire(shard)))
                    .toList();
            if (access == Effects.Access.WRITE && !targets.isEmpty()) {
                commitWith(control.services().gate().enterToCommit(targets.getFirst(), needs.written()));
            }
            return opened;
        }
        if (access == Effects.Access.WRITE && (current == null || current.kind() == Transaction.Kind.READ)) {
            throw new IllegalStateException("a write on several shards must run inside atomically");
        }
        current = current != null ? current : beginAroundRead(access);
        admit(current, targets, access);
        return current.open(targets, access, needs);
    }

    ShardConnection openForStoredCode(Shard shard, boolean readsSnapshot) {
        needs.expectStoredCode();
        if (readsSnapshot && isInExplicitTransaction() && control.isolation().equals(Transaction.REPEATABLE_READ)) {
            open(List.of(shard), Effects.Access.READ);
        }
        return open(List.of(shard), Effects.Access.WRITE).getFirst();
    }

    private boolean isInExplicitTransaction() {
        Transaction current = control.current();
        return current == null ? !session.autocommit() : current.kind() == Transaction.Kind.EXPLICIT;
    }

    @Nullable
    ShardConnection tryOpen(Shard shard, Effects effects) {
        expect(effects);
        Transaction current = effects.has(Effects.Trait.USES_TABLES) ? enter(effects.access()) : null;
        if (current != null) {
            admit(current, List.of(shard), effects.access());
            return current.tryOpen(shard, effects.access(), needs);
        }
        ShardConnection connection = connections.tryAcquire(shard);
        if (connection != null && effects.access() == Effects.Access.WRITE) {
            commitWith(control.services().gate().tryEnterToCommit(shard, needs.written()));
            connection = autocommit == null ? null : connection;
        }
        return connection == null ? null : inAutocommit(connection);
    }

    private void commitWith(SnapshotGate.@Nullable Commit next) {
        if (autocommit != null) {
            autocommit.close();
        }
        autocommit = next;
    }

    /** Before a statement opens its shards: one that locks some tables may read others from the snapshot. */
    public void expect(Effects effects) {
        needs.expect(effects);
    }

    /** Lets the running statement write in a READ ONLY transaction, as all that it writes is temporary. */
    public void expectOnlyTemporaryWrites() {
        writesOnlyTemporary = true;
    }

    /** Whether a statement on several shards would read under READ COMMITTED with no snapshot, and must be validated. */
    public boolean readsWithoutSnapshots(Effects effects, boolean runsStoredCode) {
        Transaction current = control.current();
        if (!control.isolation().equals(Transaction.READ_COMMITTED) || session.readsReplicas()) {
            return false;
        }
        return switch (effects.access()) {
            case READ ->
                (runsStoredCode && isInExplicitTransaction())
                        || (current != null
                                && current.holdsLocksIn(effects.visibility().read()));
            case SHARED_LOCK, EXCLUSIVE_LOCK ->
                effects.has(Effects.Trait.MIXES_READS) && (current != null || !session.autocommit());
            case WRITE -> !effects.visibility().read().isEmpty();
        };
    }

    <T> T validated(Set<TableName> searched, @Nullable TableSet viewed, Supplier<T> statement) {
        needs.searched = searched;
        try (StatementViews views =
                viewed == null ? null : new StatementViews(control.services(), viewed, failedViews)) {
            needs.views = views;
            T result = statement.get();
            requireNoRowMissed();
            return result;
        } finally {
            needs.searched = Set.of();
            needs.views = null;
        }
    }

    /** {@code idle} gives a connection to a shard on which a query can run now. */
    void requireViewsAgreed(Function<Shard, ShardConnection> idle) {
        StatementViews views = needs.views;
        try {
            if (views != null) {
                views.requireAgreed(idle);
            }
        } catch (Restart disagreed) {
            failedViews = views;
            connections.quiesce(control::includes);
            throw disagreed;
        }
    }

    /** Whether the statement is one query, whose views are all open once each shard has given a row. */
    boolean hasSingleViews() {
        return needs.views != null && needs.steps == null && needs.onlyReads;
    }

    /**
     * Runs a read made of several queries that all see one snapshot. {@code shards} are those that it is likely to read. The steps may be
     * run twice, so no row may reach the client before their last {@link #open}.
     */
    public <T> T acrossSteps(List<Shard> shards, Effects.Access access, Supplier<T> steps) {
        if (access == Effects.Access.WRITE) {
            return atomically(() -> acrossSteps(shards, Effects.Access.READ, steps));
        }
        List<Shard> outer = needs.steps;
        needs.steps = shards;
        try {
            Transaction current = enter(access);
            if (current != null) {
                current.needSnapshots();
                return steps.get();
            }
            beginAroundRead(access);
            return committed(steps);
        } catch (RuntimeException e) {
            // The caller may go on with another plan.
            connections.quiesce(control::includes);
            throw outer == null && e instanceof SqlError error ? restartIfPossible(error) : e;
        } finally {
            needs.steps = outer;
        }
    }

    <T> T atomically(Supplier<T> write) {
        long kept = keptWrites;
        try {
            T result = allOrNothing(write);
            kept++;
            return result;
        } finally {
            // Nested writes stand or fall with this one.
            keptWrites = kept;
        }
    }

    /** A mark for {@link #isUndoneSince}: how many calls of {@link #atomically} have succeeded and not been undone. */
    public long keptWrites() {
        return keptWrites;
    }

    /** Whether the running statement has kept no write since the mark, and its transaction can go on. */
    public boolean isUndoneSince(long writes) {
        return keptWrites == writes && rolledBackBy == null;
    }

    private <T> T allOrNothing(Supplier<T> write) {
        Transaction current = enter(Effects.Access.WRITE);
        if (current == null) {
            control.begin(Transaction.Kind.STATEMENT);
            return committed(write);
        }
        Savepoints.Savepoint start = current.markStatement();
        try {
            return missingNoRow(write);
        } catch (RuntimeException e) {
            RuntimeException failure = survive(e);
            if (control.current() == current) {
                current.rollbackTo(start);
            }
            throw failure;
        } finally {
            current.savepoints().release(start);
        }
    }

    void end() {
        Transaction current = control.current();
        if (current != null && current.kind() != Transaction.Kind.EXPLICIT) {
            try {
                control.commit();
            } catch (SqlError tooLateToMatter) {
                // It only read, and all its rows have arrived.
            }
        } else if (current != null) {
            current.statementEnded();
        } else if (usedTables) {
            control.forgetCharacteristics();
        }
        usedTables = false;
        failedViews = null;
        rolledBackBy = null;
        needs.clear();
        commitWith(null);
        writesOnlyTemporary = false;
        choice.statementEnded();
        connections.statementEnded(control::includes);
    }

    /** Whether the statement has used no table, and has failed only because {@link TransactionManager#anyShard} chose badly. */
    public boolean tryAnotherShard(ShardUnavailable failure) {
        Transaction current = control.current();
        if (usedTables || (current != null && !current.participants().isEmpty()) || !choice.takeBack(failure)) {
            return false;
        }
        connections.startAgain();
        return true;
    }

    /** Rolls back, and lets the statement go on in a new transaction. */
    void startAgain() {
        control.rollback();
        rolledBackBy = null;
        connections.startAgain();
    }

    /** Rolls the transaction back if it can't go on after the failure. Returns what to tell the client. */
    RuntimeException survive(RuntimeException failure) {
        RuntimeException told = connections.lostDeadlock() ? ErrorCode.DEADLOCK.error() : failure;
        Transaction current = control.current();
        if (current == null) {
            return told;
        }
        if (!(told instanceof Aborted
                || (told instanceof SqlError error
                        && (error.is(ErrorCode.DEADLOCK) || error.is(ErrorCode.PROXY_FENCED))))) {
            if (current.kind() == Transaction.Kind.READ) {
                return told;
            }
            // Waiting for the other shards' replies can end in a deadlock too.
            Optional<SqlError> loss = current.inspect();
            if (loss.isEmpty() && !connections.lostDeadlock()) {
                return told;
            }
            told = connections.lostDeadlock()
                    ? ErrorCode.DEADLOCK.error()
                    : failure instanceof ShardUnavailable lost
                            ? ErrorCode.TRANSACTION_ROLLED_BACK.error(lost.getMessage())
                            : loss.orElseThrow();
        }
        control.rollback();
        rolledBackBy = told;
        return told;
    }

    /** The open transaction, which autocommit=0 starts here. */
    private @Nullable Transaction enter(Effects.Access access) {
        if (rolledBackBy != null) {
            throw rolledBackBy;
        }
        Transaction earlier = control.current();
        if (access == Effects.Access.WRITE
                && earlier != null
                && earlier.kind() == Transaction.Kind.READ
                && needs.steps == null) {
            control.commit();
        }
        if (control.current() == null && !session.autocommit()) {
            control.begin(Transaction.Kind.EXPLICIT);
        }
        if (access.compareTo(Effects.Access.EXCLUSIVE_LOCK) >= 0 && control.isReadOnly() && !writesOnlyTemporary) {
            throw ErrorCode.READ_ONLY_TRANSACTION.error();
        }
        // A refused write doesn't use up SET TRANSACTION READ ONLY.
        usedTables = true;
        return control.current();
    }

    private void admit(Transaction current, List<Shard> targets, Effects.Access access) {
        // A read that any shard could have served doesn't tie the transaction to that shard.
        boolean incidental = access == Effects.Access.READ && choice.isArbitrary(targets);
        if (session.isSingleShardMode()
                && !incidental
                && (current.kind() == Transaction.Kind.EXPLICIT || access == Effects.Access.WRITE)) {
            targets.forEach(current::confineTo);
        }
        choice.usedInTransaction(targets);
    }

    private ShardConnection inAutocommit(ShardConnection connection) {
        String level = control.nextIsolation();
        return connection.use(
                level == null
                        ? session.settings()
                        : session.settings().with(Settings.ISOLATION, Settings.quote(level)));
    }

    private Transaction beginAroundRead(Effects.Access access) {
        Transaction started =
                control.begin(access == Effects.Access.READ ? Transaction.Kind.READ : Transaction.Kind.STATEMENT);
        if (needs.mixesReads || needs.steps != null) {
            started.needSnapshots();
        }
        return started;
    }

    /** After the failure of a read of several steps. Snapshots that belong to the statement alone can open anew. */
    private RuntimeException restartIfPossible(SqlError failure) {
        Transaction current = control.current();
        if (failure.is(ErrorCode.SNAPSHOT_MOVED)
                && !(failure instanceof Aborted)
                && (current == null || needs.onlyReads)) {
            if (current != null) {
                current.reads().statementEnded();
                connections.startAgain();
            }
            needs.opensAll = true;
            return new Restart(Restart.Reason.SNAPSHOT_MOVED, failure);
        }
        // The snapshots took REPEATABLE READ, whose gap locks can deadlock with a moving row.
        return failure.is(ErrorCode.DEADLOCK) && current == null && !needs.searched.isEmpty()
                ? new RowMayHaveMoved(Map.of())
                : failure;
    }

    /** Checks at the end of the outermost step that can still be undone. */
    private <T> T missingNoRow(Supplier<T> step) {
        if ((needs.searched.isEmpty() && needs.views == null) || checksLater) {
            return step.get();
        }
        checksLater = true;
        try {
            T result = step.get();
            requireNoRowMissed();
            return result;
        } finally {
            checksLater = false;
        }
    }

    private void requireNoRowMissed() {
        Transaction current = control.current();
        if (current != null) {
            current.movedRows().requireNoneMissed();
            requireViewsAgreed(shard -> requireNonNull(connections.held(shard)));
        }
    }

    /** Ends the statement's own transaction with the work. After a failure the caller may try again. */
    private <T> T committed(Supplier<T> work) {
        try {
            T result = missingNoRow(work);
            if (rolledBackBy != null) {
                throw rolledBackBy;
            }
            control.commit();
            return result;
        } catch (RuntimeException e) {
            RuntimeException told =
                    connections.lostDeadlock() && control.current() != null ? ErrorCode.DEADLOCK.error() : e;
            startAgain();
            throw told;
        }
    }
}
