package io.shardgate.proxy.transaction;

import io.shardgate.proxy.backend.ShardUnavailable;
import io.shardgate.proxy.shard.Holdings;
import io.shardgate.proxy.shard.Lease;
import io.shardgate.proxy.state.SessionState;
import io.shardgate.proxy.state.Settings;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.RowMovement;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.TableName;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Fits a session's running statement into a transaction: the open one, or one of its own where it takes several shards
 * or steps. {@link Transactions} says what each method promises.
 */
final class RunningStatement {
    private final SessionState session;
    private final Holdings holdings;
    private final Lifecycle lifecycle;
    private final ShardChoice choice;

    private boolean usedTables;
    private boolean mixesReads;
    private boolean writesOnlyTemporary;
    private RowMovement movement = RowMovement.NONE;

    /** The tables in which it must miss no moving row, and whether an enclosing step will check that. */
    private Set<TableName> searched = Set.of();

    private boolean checksLater;
    /** Why its transaction was rolled back. Any further step would run outside it, and so is refused. */
    private @Nullable RuntimeException rolledBackBy;

    private List<Shard> possible = List.of();

    RunningStatement(SessionState session, Holdings holdings, Lifecycle lifecycle, ShardChoice choice) {
        this.session = session;
        this.holdings = holdings;
        this.lifecycle = lifecycle;
        this.choice = choice;
    }

    List<Lease> open(List<Shard> targets, Effects.Access access) {
        Transaction current = enter(access);
        if (current == null && targets.size() <= 1) {
            return targets.stream()
                    .map(shard -> inAutocommit(holdings.lease(shard)))
                    .toList();
        }
        if (access == Effects.Access.WRITE && (current == null || current.kind() == Transaction.Kind.READ)) {
            throw new IllegalStateException("a write on several shards must run inside atomically");
        }
        current = current != null ? current : beginAroundRead(access);
        return current.open(targets, admit(current, targets, access));
    }

    @Nullable
    Lease tryOpen(Shard shard, Effects effects) {
        expect(effects);
        Transaction current = effects.usesTables() ? enter(effects.access()) : null;
        if (current != null) {
            return current.tryOpen(shard, admit(current, List.of(shard), effects.access()));
        }
        Lease lease = holdings.tryLease(shard);
        return lease == null ? null : inAutocommit(lease);
    }

    void expect(Effects effects) {
        mixesReads = effects.mixesReads();
        movement = effects.movement();
    }

    void expectOnlyTemporaryWrites() {
        writesOnlyTemporary = true;
    }

    <T> T searching(Set<TableName> tables, Supplier<T> statement) {
        searched = tables;
        try {
            T result = statement.get();
            requireNoRowMissed();
            return result;
        } finally {
            searched = Set.of();
        }
    }

    <T> T acrossSteps(List<Shard> shards, Effects.Access access, Supplier<T> steps) {
        if (access == Effects.Access.WRITE) {
            return atomically(() -> acrossSteps(shards, Effects.Access.READ, steps));
        }
        List<Shard> outer = possible;
        possible = shards;
        try {
            Transaction current = enter(access);
            if (current != null) {
                current.needSnapshots();
                return steps.get();
            }
            return readInAutocommit(shards, access, steps);
        } catch (RuntimeException e) {
            // The caller may go on with another plan.
            holdings.quiesce(lifecycle::includes);
            throw e;
        } finally {
            possible = outer;
        }
    }

    <T> T atomically(Supplier<T> write) {
        Transaction current = enter(Effects.Access.WRITE);
        if (current == null) {
            lifecycle.begin(Transaction.Kind.STATEMENT);
            return committed(write);
        }
        Savepoints.Savepoint start = current.markStatement();
        try {
            return missingNoRow(write);
        } catch (RuntimeException e) {
            RuntimeException failure = survive(e);
            if (lifecycle.current() == current) {
                current.rollbackTo(start);
            }
            throw failure;
        } finally {
            current.savepoints().release(start);
        }
    }

    void end() {
        Transaction current = lifecycle.current();
        if (current != null && current.kind() != Transaction.Kind.EXPLICIT) {
            try {
                lifecycle.commit();
            } catch (SqlError tooLateToMatter) {
                // It only read, and all its rows have arrived.
            }
        } else if (current != null) {
            current.statementEnded();
        } else if (usedTables) {
            lifecycle.forgetCharacteristics();
        }
        usedTables = false;
        rolledBackBy = null;
        mixesReads = false;
        writesOnlyTemporary = false;
        movement = RowMovement.NONE;
        choice.statementEnded();
        holdings.statementEnded(lifecycle::includes);
    }

    boolean tryAnotherShard(ShardUnavailable failure) {
        Transaction current = lifecycle.current();
        if (usedTables || (current != null && !current.participants().isEmpty()) || !choice.takeBack(failure)) {
            return false;
        }
        holdings.startAgain();
        return true;
    }

    /** Rolls back, and lets the statement go on in a new transaction. */
    void startAgain() {
        lifecycle.rollback();
        rolledBackBy = null;
        holdings.startAgain();
    }

    /** Rolls the transaction back if it can't go on after the failure. Returns what to tell the client. */
    RuntimeException survive(RuntimeException failure) {
        RuntimeException told = holdings.lostDeadlock() ? ErrorCode.DEADLOCK.error() : failure;
        Transaction current = lifecycle.current();
        if (current == null) {
            return told;
        }
        if (!(told instanceof Aborted
                || (told instanceof SqlError error && error.code() == ErrorCode.DEADLOCK.number()))) {
            if (current.kind() == Transaction.Kind.READ) {
                return told;
            }
            // Waiting for the other shards' replies can end in a deadlock too.
            Optional<SqlError> loss = current.inspect();
            if (loss.isEmpty() && !holdings.lostDeadlock()) {
                return told;
            }
            told = holdings.lostDeadlock()
                    ? ErrorCode.DEADLOCK.error()
                    : failure instanceof ShardUnavailable lost
                            ? ErrorCode.TRANSACTION_ROLLED_BACK.error(lost.getMessage())
                            : loss.orElseThrow();
        }
        lifecycle.rollback();
        rolledBackBy = told;
        return told;
    }

    /** The open transaction, which autocommit=0 starts here. */
    private @Nullable Transaction enter(Effects.Access access) {
        if (rolledBackBy != null) {
            throw rolledBackBy;
        }
        Transaction earlier = lifecycle.current();
        if (access == Effects.Access.WRITE
                && earlier != null
                && earlier.kind() == Transaction.Kind.READ
                && possible.isEmpty()) {
            lifecycle.commit();
        }
        if (lifecycle.current() == null && !session.autocommit()) {
            lifecycle.begin(Transaction.Kind.EXPLICIT);
        }
        if (access.compareTo(Effects.Access.EXCLUSIVE_LOCK) >= 0 && lifecycle.isReadOnly() && !writesOnlyTemporary) {
            throw ErrorCode.READ_ONLY_TRANSACTION.error();
        }
        // A refused write doesn't use up SET TRANSACTION READ ONLY.
        usedTables = true;
        return lifecycle.current();
    }

    private Transaction.Use admit(Transaction current, List<Shard> targets, Effects.Access access) {
        // A read that any shard could have served doesn't tie the transaction to that shard.
        boolean incidental = access == Effects.Access.READ && choice.isArbitrary(targets);
        if (session.isSingleShardMode()
                && !incidental
                && (current.kind() == Transaction.Kind.EXPLICIT || access == Effects.Access.WRITE)) {
            targets.forEach(current::confineTo);
        }
        choice.usedInTransaction(targets);
        return new Transaction.Use(access, access == Effects.Access.READ || mixesReads, possible, movement, searched);
    }

    private Lease inAutocommit(Lease lease) {
        String level = lifecycle.nextIsolation();
        return lease.use(
                level == null
                        ? session.settings()
                        : session.settings().with(Settings.ISOLATION, Settings.quote(level)));
    }

    private Transaction beginAroundRead(Effects.Access access) {
        Transaction started =
                lifecycle.begin(access == Effects.Access.READ ? Transaction.Kind.READ : Transaction.Kind.STATEMENT);
        if (mixesReads || !possible.isEmpty()) {
            started.needSnapshots();
        }
        return started;
    }

    private <T> T readInAutocommit(List<Shard> shards, Effects.Access access, Supplier<T> steps) {
        try {
            beginAroundRead(access);
            return committed(steps);
        } catch (Aborted aborted) {
            if (aborted.code() != ErrorCode.SNAPSHOT_MOVED.number()) {
                throw aborted;
            }
        } catch (SqlError e) {
            // Its snapshots took REPEATABLE READ, whose gap locks can deadlock with a moving row.
            throw e.code() == ErrorCode.DEADLOCK.number() && !searched.isEmpty() ? new RowMayHaveMoved(Map.of()) : e;
        }

        beginAroundRead(access);
        return committed(() -> {
            open(shards, access);
            return steps.get();
        });
    }

    /** Checks at the end of the outermost step that can still be undone. */
    private <T> T missingNoRow(Supplier<T> step) {
        if (searched.isEmpty() || checksLater) {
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
        Transaction current = lifecycle.current();
        if (current != null) {
            current.movedRows().requireNoneMissed();
        }
    }

    /** Ends the statement's own transaction with the work. After a failure the caller may try again. */
    private <T> T committed(Supplier<T> work) {
        try {
            T result = missingNoRow(work);
            if (rolledBackBy != null) {
                throw rolledBackBy;
            }
            lifecycle.commit();
            return result;
        } catch (RuntimeException e) {
            RuntimeException told =
                    holdings.lostDeadlock() && lifecycle.current() != null ? ErrorCode.DEADLOCK.error() : e;
            startAgain();
            throw told;
        }
    }
}
