package io.shardgate.proxy.transaction;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.backend.Reply;
import io.shardgate.proxy.control.BranchId;
import io.shardgate.proxy.control.Decisions;
import io.shardgate.proxy.protocol.ServerStatus;
import io.shardgate.proxy.shard.Lease;
import io.shardgate.proxy.shard.TransactionEvidence;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.vschema.Shard;
import java.time.Duration;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A transaction's part on one shard: a plain transaction, or an XA branch. */
final class Participant {
    private static final String BEGIN_WITH_SNAPSHOT = "START TRANSACTION WITH CONSISTENT SNAPSHOT";

    private final Lease lease;
    private final TransactionEvidence evidence;
    private final @Nullable BranchId branch;
    private final boolean beginOpensSnapshot;
    /** Until a statement uses it, it is only there for its snapshot, and can be lost without harm. */
    private boolean used;

    private boolean locks;
    private boolean inStatement;
    private boolean ended;
    private boolean foundClosed;
    private boolean autocommitOff;
    private boolean called;

    private Participant(Lease lease, @Nullable BranchId branch, boolean withSnapshot) {
        this.lease = lease;
        this.branch = branch;
        beginOpensSnapshot = withSnapshot && branch == null;
        evidence = lease.watchTransaction();
    }

    /** Queues the statement that begins it. */
    static Participant begin(Lease lease, @Nullable BranchId branch, boolean withSnapshot) {
        Participant participant = new Participant(lease, branch, withSnapshot);
        lease.before(branch != null ? "XA START " + branch.sql() : withSnapshot ? BEGIN_WITH_SNAPSHOT : "BEGIN");
        return participant;
    }

    /** For a transaction that a procedure has left open. */
    static Participant alreadyBegun(Lease lease) {
        Participant participant = new Participant(lease, null, false);
        participant.use(true, true);
        return participant;
    }

    /** Sends to all before waiting for any. Returns the failures, in order. */
    static Map<Participant, SqlError> inParallel(
            Collection<Participant> all, Duration timeout, Consumer<Participant> send) {
        return inParallel(all, timeout, send, (participant, reply) -> reply.drain());
    }

    static Map<Participant, SqlError> inParallel(
            Collection<Participant> all,
            Duration timeout,
            Consumer<Participant> send,
            BiConsumer<Participant, Reply> receive) {
        all.forEach(send);
        all.forEach(participant -> participant.lease.connection().setDeadline(timeout));
        Map<Participant, SqlError> failures = new LinkedHashMap<>();
        for (Participant participant : all) {
            try {
                receive.accept(participant, participant.lease.read());
            } catch (SqlError e) {
                failures.put(participant, e);
            }
            participant.lease.connection().setDeadline(null);
        }
        return failures;
    }

    Lease lease() {
        return lease;
    }

    Shard shard() {
        return lease.shard();
    }

    boolean isBranch() {
        return branch != null;
    }

    BranchId branch() {
        return requireNonNull(branch);
    }

    void use(boolean locking, boolean writing) {
        used = true;
        inStatement = true;
        locks |= locking;
        if (writing) {
            evidence.expectWrite();
        }
    }

    /** Queues a SELECT .. INTO of one row, which must not count as a write. */
    void selectInto(String sql) {
        evidence.expectSelectInto();
        lease.before(sql);
    }

    /** Notes a CALL, and returns whether there has been one before. */
    boolean noteCall() {
        boolean again = called;
        called = true;
        return again;
    }

    void statementEnded() {
        inStatement = false;
    }

    boolean isUsed() {
        return used;
    }

    boolean isInStatement() {
        return inStatement;
    }

    boolean holdsLocks() {
        return locks;
    }

    boolean wrote() {
        return evidence.mayHaveWritten();
    }

    /** Asks whether an error has left the transaction open; {@link #isLost} has the answer. */
    void confirmStillOpen() {
        try {
            foundClosed |= (lease.execute("DO 0").status() & ServerStatus.IN_TRANSACTION) == 0;
        } catch (SqlError e) {
            foundClosed = true;
        }
    }

    boolean isLost() {
        return !lease.connection().isOpen() || wasRolledBack();
    }

    /** Whether its end can be left to the background, as nobody could tell. */
    boolean endsUnnoticed() {
        return !locks && !lease.isPinned();
    }

    /** The error for a transaction whose participant {@link #isLost}. */
    SqlError loss() {
        return evidence.wasDeadlocked()
                ? ErrorCode.DEADLOCK.error()
                : ErrorCode.TRANSACTION_ROLLED_BACK.error(
                        "Shard %s is unavailable: it lost its part of the transaction".formatted(shard()));
    }

    /** Until the transaction ends. What a procedure writes after a COMMIT or a rollback then waits for the client's. */
    void turnAutocommitOff() {
        if (!autocommitOff) {
            autocommitOff = true;
            lease.before("SET autocommit = 0");
        }
    }

    boolean hasAutocommitOff() {
        return autocommitOff;
    }

    /** Once its end has been queued, as this would commit. */
    void restoreAutocommit() {
        if (autocommitOff) {
            lease.owe("SET autocommit = 1");
        }
    }

    void sendSnapshotProbe() {
        if (beginOpensSnapshot && lease.hasWaiting()) {
            lease.sendWaiting();
        } else {
            lease.send(Decisions.SNAPSHOT_PROBE);
        }
    }

    void sendPrepare() {
        lease.before(Decisions.WRITE_PROBE);
        endBranch();
        lease.before("XA PREPARE " + branch().sql());
        lease.send("SELECT 1 FROM DUAL WHERE @@global.read_only LIMIT 1");
    }

    /**
     * Reads the reply to {@link #sendPrepare}. MySQL refuses a COMMIT once it is read-only, but not an XA PREPARE, and a
     * replica promoted by then would lack the rows. The probe ahead keeps the usual case out of the binary log.
     */
    void requireWritable(Reply reply) {
        boolean readOnly = reply instanceof Reply.Rows rows && rows.next() != null;
        reply.drain();
        if (readOnly) {
            throw ErrorCode.SHARD_UNAVAILABLE.error(shard(), "its server has turned read-only");
        }
    }

    void queueCommitOfPrepared() {
        lease.owe("XA COMMIT " + branch().sql());
    }

    /** Queues a commit in one phase. */
    void queueCommit() {
        endBranch();
        lease.owe(branch == null ? "COMMIT" : "XA COMMIT " + branch.sql() + " ONE PHASE");
    }

    void queueRollback() {
        endBranch();
        lease.owe(branch == null ? "ROLLBACK" : "XA ROLLBACK " + branch.sql());
    }

    /** A branch that its server has rolled back answers XA END with an error, and must still be rolled back. */
    void endRolledBackBranch() {
        if (branch != null && !ended && (wasRolledBack() || lease.isPinned())) {
            ended = true;
            lease.send("XA END " + branch.sql());
            lease.settle();
        }
    }

    private boolean wasRolledBack() {
        return foundClosed || evidence.wasDeadlocked() || hasLeftTransaction();
    }

    /** A handler in stored code can swallow the error that rolled it back, so the status of each reply counts too. */
    private boolean hasLeftTransaction() {
        return evidence.hasBegun() && !lease.connection().isInTransaction();
    }

    private void endBranch() {
        if (branch != null && !ended) {
            ended = true;
            lease.before("XA END " + branch.sql());
        }
    }
}
