package io.shardgate.proxy.transaction;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.session.connections.SessionConnections;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.session.state.SessionState;
import io.shardgate.proxy.session.state.Settings;
import io.shardgate.proxy.transaction.snapshot.SnapshotGate;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.SessionItem;
import io.shardgate.routing.planner.statement.TransactionStatement;
import io.shardgate.vschema.Shard;
import java.util.Collection;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A session's open transaction, if any, and the statements that start, shape and end one. */
final class TransactionControl {
    private TransactionServices transactionServices;
    private final SessionConnections connections;
    private final SessionState session;

    private @Nullable Transaction current;
    private SpareSnapshots.@Nullable Refusal refusal;
    // What SET TRANSACTION has set for the next transaction.
    private @Nullable Boolean nextReadOnly;
    private @Nullable String nextIsolation;
    /** The warnings that a rollback of the open transaction would give, of what it can't undo. */
    private final Set<ErrorCode> irreversible = EnumSet.noneOf(ErrorCode.class);

    TransactionControl(TransactionServices transactionServices, SessionConnections connections, SessionState session) {
        this.transactionServices = transactionServices;
        this.connections = connections;
        this.session = session;
    }

    @Nullable
    Transaction current() {
        return current;
    }

    boolean isIdle() {
        return current == null && nextIsolation == null && nextReadOnly == null;
    }

    TransactionServices services() {
        return transactionServices;
    }

    void moveTo(TransactionServices next) {
        transactionServices = next;
    }

    boolean includes(Shard shard) {
        return current != null && current.includes(shard);
    }

    boolean isReadOnly() {
        return current != null ? current.isReadOnly() : nextReadOnly != null ? nextReadOnly : session.readOnly();
    }

    String isolation() {
        return current != null ? current.isolation() : nextIsolation != null ? nextIsolation : session.isolation();
    }

    /** The level that the next transaction has in place of the session's. */
    @Nullable
    String nextIsolation() {
        return nextIsolation;
    }

    void forgetCharacteristics() {
        nextIsolation = null;
        nextReadOnly = null;
    }

    Transaction begin(Transaction.Kind kind) {
        String level = nextIsolation != null ? nextIsolation : session.isolation();
        current = new Transaction(transactionServices, connections, session, kind, level, isReadOnly(), refusal);
        return current;
    }

    void noteIrreversible(ErrorCode warning) {
        if (current == null && !session.autocommit()) {
            begin(Transaction.Kind.EXPLICIT);
        }
        if (current != null && current.kind() == Transaction.Kind.EXPLICIT) {
            irreversible.add(warning);
        }
    }

    void forgetIrreversible() {
        irreversible.clear();
    }

    /** Returns its warnings. */
    List<ErrorCode> execute(TransactionStatement statement) {
        boolean rollsBack = statement instanceof TransactionStatement.RollbackTo
                || (statement instanceof TransactionStatement.End end && !end.commit());
        List<ErrorCode> warnings = rollsBack ? List.copyOf(irreversible) : List.of();
        run(statement);
        return statement instanceof TransactionStatement.Begin begin
                        && begin.consistentSnapshot()
                        && !isolation().equals(Transaction.REPEATABLE_READ)
                ? List.of(ErrorCode.SNAPSHOT_IGNORED)
                : warnings;
    }

    private void run(TransactionStatement statement) {
        switch (statement) {
            case TransactionStatement.Begin begin -> start(begin);
            case TransactionStatement.End end -> end(end);
            case TransactionStatement.Characteristics change -> change(change);
            case TransactionStatement.Savepoint(String name) -> {
                if (current != null || !session.autocommit()) {
                    (current != null ? current : begin(Transaction.Kind.EXPLICIT))
                            .savepoints()
                            .set(name);
                }
            }
            case TransactionStatement.RollbackTo(String name) ->
                having(name).rollbackTo(having(name).savepoints().named(name));
            case TransactionStatement.Release(String name) ->
                having(name).savepoints().release(having(name).savepoints().named(name));
        }
    }

    /** On the event loop: runs the statement and passes on its failure or null, or returns false if it would block. */
    boolean tryExecute(TransactionStatement statement, Consumer<@Nullable SqlError> then) {
        if (connections.hasReserved() || !irreversible.isEmpty()) {
            return false;
        }
        Collection<Participant> participants = current == null ? List.of() : current.participants();
        boolean ends = statement instanceof TransactionStatement.End end && !end.chain();
        if (!(ends || (statement instanceof TransactionStatement.Begin begin && !begin.consistentSnapshot()))
                || participants.stream().anyMatch(Participant::isLost)) {
            return false;
        }
        List<Participant> awaited =
                participants.stream().filter(Participant::holdsLocks).toList();
        if (awaited.isEmpty()) {
            run(statement);
            then.accept(null);
            return true;
        }
        Participant only = awaited.getFirst();
        if (!ends
                || awaited.size() > 1
                || !only.connection().backend().eventLoop().inEventLoop()) {
            return false;
        }
        boolean commit = ((TransactionStatement.End) statement).commit();
        boolean commitsWrites = commit && only.wrote();
        SnapshotGate.Commit passed = commitsWrites
                ? transactionServices
                        .gate()
                        .tryEnterToCommit(only.shard(), requireNonNull(current).written())
                : null;
        if (commitsWrites && passed == null) {
            return false;
        }
        participants.forEach(commit ? Participant::queueCommit : Participant::queueRollback);
        ended();
        only.connection().relayQueued(failure -> {
            if (passed != null) {
                passed.close();
                CommitCounters commits = transactionServices.commits();
                (failure == null ? commits.onePhase() : commits.failed()).increment();
            }
            then.accept(failure == null || !commit ? null : CommitProtocol.onePhaseFailure(only, failure));
        });
        return true;
    }

    void commit() {
        Transaction ending = current;
        if (ending != null) {
            try {
                connections.checkNotCancelled();
                ending.requireIntact();
            } catch (SqlError e) {
                rollback();
                throw e;
            }
            try {
                connections.runUncancellable(() -> new CommitProtocol(transactionServices, ending.participants())
                        .commit(ending.movedRows(), ending.written()));
            } finally {
                ended();
            }
        }
        forgetCharacteristics();
    }

    /** Never fails: a server rolls back the transaction of a connection that it has lost. */
    void rollback() {
        Transaction ending = current;
        if (ending != null) {
            // The rest of a plain read isn't worth waiting for.
            connections.quiesce(shard -> ending.participants().stream()
                    .anyMatch(participant -> participant.shard().equals(shard) && participant.holdsLocks()));
            new CommitProtocol(transactionServices, ending.participants()).rollback();
        }
        ended();
    }

    /**
     * After stored code has ended or begun a transaction on one connection: rolls back on all others, and takes over
     * the transaction that is open there, if any.
     */
    void goOnAlone(ShardConnection connection, boolean open) {
        Transaction ending = current;
        Participant own = ending == null ? null : ending.participant(connection.shard());
        if (ending != null) {
            new CommitProtocol(
                            transactionServices,
                            ending.participants().stream()
                                    .filter(other -> other != own)
                                    .toList())
                    .rollback();
        }
        if (open) {
            if (ending != null) {
                ending.reads().ended();
            }
            current = null;
            ended();
            Transaction next = begin(Transaction.Kind.EXPLICIT);
            next.adopt(
                    own != null
                            ? own.begunAgain(next.isolation())
                            : Participant.alreadyBegun(connection, next.isolation()));
        } else {
            ended();
        }
    }

    private void ended() {
        if (current != null) {
            current.participants().forEach(Participant::restoreAutocommit);
            SpareSnapshots.Refusal outcome = current.reads().ended();
            refusal = current.kind() == Transaction.Kind.EXPLICIT ? outcome : refusal;
        }
        current = null;
        irreversible.clear();
        connections.workFor(null);
        forgetCharacteristics();
    }

    private void start(TransactionStatement.Begin begin) {
        if (current != null) {
            // As after AND CHAIN, MySQL keeps the characteristics of the transaction that it commits here.
            Transaction ending = current;
            commit();
            nextIsolation = ending.isolation();
            nextReadOnly = ending.isReadOnly();
        }
        nextReadOnly = begin.readOnly() != null ? begin.readOnly() : nextReadOnly;
        Transaction started = begin(Transaction.Kind.EXPLICIT);
        if (begin.consistentSnapshot() && started.isolation().equals(Transaction.REPEATABLE_READ)) {
            try {
                started.reads().openAll();
            } catch (RuntimeException e) {
                rollback();
                throw e;
            }
        }
    }

    private void end(TransactionStatement.End end) {
        String isolation = current != null ? current.isolation() : nextIsolation;
        boolean readOnly = isReadOnly();
        if (end.commit()) {
            commit();
        } else {
            rollback();
        }
        if (end.chain()) {
            nextIsolation = isolation;
            nextReadOnly = readOnly;
            begin(Transaction.Kind.EXPLICIT);
        }
    }

    private void change(TransactionStatement.Characteristics change) {
        if (change.session()) {
            if (change.isolation() != null) {
                session.setSettings(session.settings().with(Settings.ISOLATION, Settings.quote(change.isolation())));
                nextIsolation = null;
            }
            if (change.readOnly() != null) {
                session.hold(SessionItem.TRANSACTION_READ_ONLY, change.readOnly() ? "1" : "0");
                nextReadOnly = null;
            }
        } else if (current != null) {
            throw ErrorCode.TRANSACTION_IN_PROGRESS.error();
        } else {
            nextIsolation = change.isolation() != null ? change.isolation() : nextIsolation;
            nextReadOnly = change.readOnly() != null ? change.readOnly() : nextReadOnly;
        }
    }

    private Transaction having(String savepoint) {
        if (current == null) {
            throw ErrorCode.NO_SUCH_SAVEPOINT.error(savepoint);
        }
        return current;
    }
}
