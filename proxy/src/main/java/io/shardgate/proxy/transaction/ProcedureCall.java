package io.shardgate.proxy.transaction;

import io.shardgate.proxy.mysql.protocol.ServerError;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.session.state.SessionState;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.SessionItem;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Follows what a procedure does to the transaction on its shard. It can commit, roll back, begin anew, or swallow the
 * error of a deadlock, and still end with OK. The other shards must then do as one server would have done.
 */
final class ProcedureCall {
    private static final String MARK = "_shardgate_call";

    private final SessionState session;
    private final TransactionControl control;
    private final ShardConnection connection;

    /** Whether the savepoint {@link #MARK} was set. If it is gone after the CALL, the procedure ended the transaction. */
    private boolean marked;

    /** Whether an earlier CALL may have left a savepoint. A rollback to it would undo only this shard's writes. */
    private boolean maySplit;

    private boolean hadAutocommit;

    ProcedureCall(SessionState session, TransactionControl control, ShardConnection connection) {
        this.session = session;
        this.control = control;
        this.connection = connection;
    }

    <T> T run(BooleanSupplier mayCommit, Supplier<T> call) {
        Transaction current = control.current();
        Participant participant = current == null ? null : current.participant(connection.shard());
        if (current != null && participant != null) {
            prepare(current, participant, mayCommit);
        }
        hadAutocommit = participant == null || !participant.hasAutocommitOff();
        T result;
        try {
            result = call.get();
        } catch (ServerError e) {
            if (connection.backend().isOpen()) {
                // An error doesn't tell the transaction's state.
                connection.settle();
                connection.execute("DO 0");
                follow(participant, e.is(ErrorCode.DEADLOCK));
            }
            throw e;
        }
        follow(participant, false);
        return result;
    }

    private void prepare(Transaction current, Participant participant, BooleanSupplier mayCommit) {
        boolean othersWrote = current.participants().stream().anyMatch(other -> other != participant && other.wrote());
        // MySQL itself keeps a procedure from ending an XA branch.
        boolean mayEnd = !participant.isBranch();
        if (mayEnd && othersWrote && mayCommit.getAsBoolean()) {
            throw ErrorCode.UNSUPPORTED.error(
                    "a procedure that may commit, in a transaction that has written on other shards");
        }
        if (mayEnd && !session.autocommit()) {
            participant.turnAutocommitOff();
        }
        maySplit = participant.noteCall() && othersWrote;
        marked = maySplit || (mayEnd && current.participants().size() > 1);
        if (marked) {
            connection.enqueue("SAVEPOINT " + MARK);
        }
    }

    /** A deadlock that is reported rolls everything back anyway. */
    private void follow(@Nullable Participant participant, boolean deadlocked) {
        try {
            if (!deadlocked) {
                followTransaction(participant);
            }
        } finally {
            followAutocommit();
        }
    }

    private void followTransaction(@Nullable Participant participant) {
        boolean open = connection.backend().isInTransaction();
        if (!open && participant != null && participant.isBranch()) {
            throw new Aborted(ErrorCode.DEADLOCK.error());
        }
        boolean lostMark = open && marked && !releaseMark();
        if (lostMark && maySplit) {
            throw new Aborted(ErrorCode.TRANSACTION_ROLLED_BACK.error(
                    "A procedure went back beyond its own start, which can't be followed on other shards"));
        }
        if (participant == null ? open : !open || lostMark) {
            control.goOnAlone(connection, open);
        }
    }

    /** The session takes over the procedure's autocommit setting. A pooled connection must have autocommit on. */
    private void followAutocommit() {
        if (connection.backend().isAutocommit() == hadAutocommit) {
            return;
        }
        session.hold(SessionItem.AUTOCOMMIT, hadAutocommit ? "0" : "1");
        if (hadAutocommit) {
            Transaction current = control.current();
            Participant participant = current == null ? null : current.participant(connection.shard());
            if (participant != null) {
                participant.turnAutocommitOff();
            } else {
                connection.enqueueRequired("SET autocommit = 1");
            }
        }
    }

    private boolean releaseMark() {
        try {
            connection.execute("RELEASE SAVEPOINT " + MARK);
            return true;
        } catch (ServerError gone) {
            return false;
        }
    }
}
