package io.shardgate.proxy.transaction;

import io.shardgate.proxy.protocol.ServerError;
import io.shardgate.proxy.shard.Lease;
import io.shardgate.proxy.state.SessionState;
import io.shardgate.routing.error.ErrorCode;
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
    private final Lifecycle lifecycle;
    private final Lease lease;

    ProcedureCall(SessionState session, Lifecycle lifecycle, Lease lease) {
        this.session = session;
        this.lifecycle = lifecycle;
        this.lease = lease;
    }

    <T> T run(BooleanSupplier mayCommit, Supplier<T> call) {
        Transaction current = lifecycle.current();
        Participant participant = current == null ? null : current.participant(lease.shard());
        boolean marked = current != null && participant != null && prepare(current, participant, mayCommit);
        T result;
        try {
            result = call.get();
        } catch (ServerError e) {
            if (lease.connection().isOpen() && e.code() != ErrorCode.DEADLOCK.number()) {
                // An error doesn't tell the transaction's state.
                lease.settle();
                lease.execute("DO 0");
                follow(participant, marked);
            }
            throw e;
        }
        follow(participant, marked);
        return result;
    }

    /** Returns whether it has set a savepoint, which is gone afterwards if the transaction is another by then. */
    private boolean prepare(Transaction current, Participant participant, BooleanSupplier mayCommit) {
        if (participant.isBranch()) {
            // MySQL itself keeps a procedure from ending an XA branch.
            return false;
        }
        if (current.participants().stream().anyMatch(other -> other != participant && other.wrote())
                && mayCommit.getAsBoolean()) {
            throw ErrorCode.UNSUPPORTED.error(
                    "a procedure that may commit, in a transaction that has written on other shards");
        }
        if (!session.autocommit()) {
            participant.turnAutocommitOff();
        }
        if (current.participants().size() == 1) {
            return false;
        }
        lease.before("SAVEPOINT " + MARK);
        return true;
    }

    private void follow(@Nullable Participant participant, boolean marked) {
        boolean open = lease.connection().isInTransaction();
        if (participant != null && participant.isBranch()) {
            if (!open) {
                throw new Aborted(ErrorCode.DEADLOCK.error());
            }
        } else if (participant == null ? open : !open || (marked && !releaseMark())) {
            lifecycle.goOnAlone(lease, open);
        }
    }

    private boolean releaseMark() {
        try {
            lease.execute("RELEASE SAVEPOINT " + MARK);
            return true;
        } catch (ServerError gone) {
            return false;
        }
    }
}
