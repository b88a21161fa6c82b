package io.shardgate.proxy.transaction;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.cluster.xa.BranchId;
import io.shardgate.proxy.cluster.xa.CommitLog;
import io.shardgate.proxy.mysql.client.Reply;
import io.shardgate.proxy.mysql.protocol.ServerStatus;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.session.connections.WriteDetector;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.vschema.Shard;
import java.time.Duration;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A transaction's part on one shard: a plain transaction, or an XA branch. */
final class Participant {
    private static final String BEGIN_WITH_SNAPSHOT = "START TRANSACTION WITH CONSISTENT SNAPSHOT";

    private final ShardConnection connection;
    private final WriteDetector writeDetector;
    private final @Nullable BranchId branch;
    private String isolation = "";
    private boolean beginOpensSnapshot;
    /** False while the participant only holds a snapshot opened ahead of need, and so can be lost without harm. */
    private boolean used;

    private boolean locks;
    private boolean inStatement;
    private boolean ended;
    private boolean foundClosed;
    private boolean autocommitOff;
    private boolean called;
    private @Nullable Long snapshotPossibleSince;

    Participant(ShardConnection connection, @Nullable BranchId branch) {
        this.connection = connection;
        this.branch = branch;
        writeDetector = connection.watchTransaction();
    }

    /** For a transaction that a procedure has left open. */
    static Participant alreadyBegun(ShardConnection connection, String isolation) {
        Participant participant = new Participant(connection, null).begunAgain(isolation);
        participant.use(true, true);
        return participant;
    }

    /** Notes that stored code has begun another transaction on the connection. */
    Participant begunAgain(String level) {
        isolation = level;
        return this;
    }

    /** Queues BEGIN or XA START, which then travels with the first statement. */
    Participant begin(String level, String sessionLevel, boolean withSnapshot) {
        isolation = level;
        ended = false;
        snapshotPossibleSince = null;
        beginOpensSnapshot = withSnapshot && branch == null;
        if (!level.equals(sessionLevel)) {
            connection.enqueue("SET TRANSACTION ISOLATION LEVEL " + level.replace('-', ' '));
        }
        connection.enqueue(branch != null ? "XA START " + branch.sql() : withSnapshot ? BEGIN_WITH_SNAPSHOT : "BEGIN");
        return this;
    }

    /** Whether it has only read, so that ending its transaction loses nothing but a snapshot. */
    boolean canRestart() {
        return !locks;
    }

    String isolation() {
        return isolation;
    }

    /** Sends to every participant before waiting for any reply. Returns the failures, in order. */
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
        all.forEach(participant -> participant.connection.backend().setDeadline(timeout));
        Map<Participant, SqlError> failures = new LinkedHashMap<>();
        for (Participant participant : all) {
            try {
                receive.accept(participant, participant.connection.read());
            } catch (SqlError e) {
                failures.put(participant, e);
            }
            participant.connection.backend().setDeadline(null);
        }
        return failures;
    }

    ShardConnection connection() {
        return connection;
    }

    Shard shard() {
        return connection.shard();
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
            writeDetector.expectWrite();
        }
    }

    /** Comes before work that may open the snapshot without being a read, such as a trigger or EXPLAIN. */
    void mayOpenSnapshot() {
        if (snapshotPossibleSince == null) {
            snapshotPossibleSince = System.nanoTime();
        }
    }

    Stream<Long> snapshotPossibleSince() {
        return Stream.ofNullable(snapshotPossibleSince);
    }

    /** Queues a SELECT .. INTO of one row, which must not count as a write. */
    void selectInto(String sql) {
        writeDetector.expectSelectInto();
        connection.enqueue(sql);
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
        return writeDetector.mayHaveWritten();
    }

    /** Asks whether an error has left the transaction open; {@link #isLost} has the answer. */
    void confirmStillOpen() {
        try {
            foundClosed |= (connection.execute("DO 0").status() & ServerStatus.IN_TRANSACTION) == 0;
        } catch (SqlError e) {
            foundClosed = true;
        }
    }

    boolean isLost() {
        return !connection.backend().isOpen() || wasRolledBack();
    }

    /** Whether its COMMIT or ROLLBACK can run in the background, as it holds no lock that a client could notice. */
    boolean endsUnnoticed() {
        return !locks && !connection.isReserved();
    }

    /** The error for a transaction whose participant {@link #isLost}. */
    SqlError loss() {
        return writeDetector.wasDeadlocked()
                ? ErrorCode.DEADLOCK.error()
                : ErrorCode.TRANSACTION_ROLLED_BACK.error(
                        "Shard %s is unavailable: it lost its part of the transaction".formatted(shard()));
    }

    /** Lasts until the transaction ends. What a procedure writes after its own COMMIT then waits for the client's COMMIT. */
    void turnAutocommitOff() {
        if (!autocommitOff) {
            autocommitOff = true;
            connection.enqueue("SET autocommit = 0");
        }
    }

    boolean hasAutocommitOff() {
        return autocommitOff;
    }

    /** Call it after the COMMIT or ROLLBACK has been queued, since turning autocommit on commits. */
    void restoreAutocommit() {
        if (autocommitOff) {
            connection.enqueueRequired("SET autocommit = 1");
        }
    }

    void sendOpenSnapshot() {
        if (beginOpensSnapshot && connection.hasQueued()) {
            connection.sendQueued();
        } else {
            connection.sendUnlogged(CommitLog.SNAPSHOT_PROBE);
        }
    }

    void sendPrepare() {
        connection.enqueue(CommitLog.WRITE_PROBE);
        endBranch();
        connection.enqueue("XA PREPARE " + branch().sql());
        connection.send("SELECT 1 FROM DUAL WHERE @@global.read_only LIMIT 1");
    }

    /**
     * Reads the reply to {@link #sendPrepare}. MySQL refuses a COMMIT once it is read-only, but not an XA PREPARE, and a
     * replica promoted by then would lack the rows. The no-op write ahead of XA PREPARE usually fails first, which keeps the
     * branch out of the binary log.
     */
    void requireWritable(Reply reply) {
        boolean readOnly = reply instanceof Reply.Rows rows && rows.next() != null;
        reply.drain();
        if (readOnly) {
            throw ErrorCode.SHARD_UNAVAILABLE.error(shard(), "its server has turned read-only");
        }
    }

    void queueCommitOfPrepared() {
        connection.enqueueRequired("XA COMMIT " + branch().sql());
    }

    /** Queues a commit in one phase. */
    void queueCommit() {
        endBranch();
        connection.enqueueRequired(branch == null ? "COMMIT" : "XA COMMIT " + branch.sql() + " ONE PHASE");
    }

    void queueRollback() {
        endBranch();
        connection.enqueueRequired(branch == null ? "ROLLBACK" : "XA ROLLBACK " + branch.sql());
    }

    /** A branch that its server has rolled back answers XA END with an error, and must still be rolled back. */
    void endRolledBackBranch() {
        if (branch != null && !ended && (wasRolledBack() || connection.isReserved())) {
            ended = true;
            connection.send("XA END " + branch.sql());
            connection.settle();
        }
    }

    private boolean wasRolledBack() {
        return foundClosed || writeDetector.wasDeadlocked() || hasLeftTransaction();
    }

    /** Uses the last reply's status flag, as a handler in stored code can swallow the error of a rollback. */
    private boolean hasLeftTransaction() {
        return writeDetector.hasBegun() && !connection.backend().isInTransaction();
    }

    private void endBranch() {
        if (branch != null && !ended) {
            ended = true;
            connection.enqueue("XA END " + branch.sql());
        }
    }
}
