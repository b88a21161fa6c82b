package io.shardgate.proxy.transaction;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.cluster.xa.BranchId;
import io.shardgate.proxy.cluster.xa.CommitLog;
import io.shardgate.proxy.cluster.xa.TransactionId;
import io.shardgate.proxy.session.connections.SessionConnections;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.session.state.SessionState;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.TableSet;
import io.shardgate.vschema.Shard;
import java.util.Collection;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One transaction: the shards that have joined it, and what each has been used for. */
final class Transaction {
    static final String REPEATABLE_READ = "REPEATABLE-READ";
    static final String READ_COMMITTED = "READ-COMMITTED";

    private final TransactionServices services;
    private final SessionConnections connections;
    private final SessionState session;
    private final Kind kind;
    private final boolean readOnly;
    private final boolean serializable;
    private final long startedMillis = System.currentTimeMillis();
    private final long beganAt = System.nanoTime();
    private String isolation;

    /** In the order of joining. The first is the commit point. */
    private final Map<Shard, Participant> participants = new LinkedHashMap<>();

    private final Savepoints savepoints = new Savepoints();
    private final TransactionReads reads;
    private final MovedRows movedRows;
    private TableSet written = TableSet.NONE;
    private @Nullable TransactionId id;
    private @Nullable Shard onlyShard;
    private boolean wrotePastSnapshot;

    enum Kind {
        EXPLICIT,
        /** Around one statement in autocommit that writes or locks. */
        STATEMENT,
        /** Around one read in autocommit. It never writes, so it needs no XA branches. */
        READ
    }

    Transaction(
            TransactionServices services,
            SessionConnections connections,
            SessionState session,
            Kind kind,
            String isolation,
            boolean readOnly,
            SpareSnapshots.@Nullable Refusal previous) {
        this.services = services;
        this.connections = connections;
        this.session = session;
        this.kind = kind;
        // A read in autocommit sees what was committed when it began, at every level but one.
        this.isolation = kind == Kind.READ && !isolation.equals("READ-UNCOMMITTED") ? REPEATABLE_READ : isolation;
        serializable = kind == Kind.READ && isolation.equals("SERIALIZABLE");
        this.readOnly = readOnly;
        reads = new TransactionReads(this, services, connections, session, previous);
        movedRows = new MovedRows(services.keys());
    }

    Kind kind() {
        return kind;
    }

    String isolation() {
        return isolation;
    }

    long beganAt() {
        return beganAt;
    }

    boolean wrotePastSnapshot() {
        return wrotePastSnapshot;
    }

    boolean isReadOnly() {
        return readOnly;
    }

    Savepoints savepoints() {
        return savepoints;
    }

    Collection<Participant> participants() {
        return participants.values();
    }

    TransactionReads reads() {
        return reads;
    }

    /** The tables that its commit may change. */
    TableSet written() {
        return written;
    }

    MovedRows movedRows() {
        return movedRows;
    }

    @Nullable
    Participant participant(Shard shard) {
        return participants.get(shard);
    }

    /** Makes a plain transaction that is already open the first participant. */
    void adopt(Participant participant) {
        participants.put(participant.shard(), participant);
        savepoints.shardJoined();
        written = TableSet.ALL;
    }

    static boolean locksGaps(String isolation) {
        return isolation.equals(REPEATABLE_READ) || isolation.equals("SERIALIZABLE");
    }

    boolean includes(Shard shard) {
        return participants.containsKey(shard);
    }

    /** Raises the level of a statement's own transaction, if no shard has begun at the lower one. */
    void needSnapshots() {
        if (kind != Kind.EXPLICIT && participants.isEmpty() && isolation.equals(READ_COMMITTED)) {
            isolation = REPEATABLE_READ;
        }
    }

    /** For {@code transaction_mode = 'single'}. */
    void confineTo(Shard shard) {
        if (onlyShard != null && !onlyShard.equals(shard)) {
            throw new Aborted(ErrorCode.SECOND_SHARD_REFUSED.error(onlyShard, shard));
        }
        onlyShard = shard;
    }

    /** Null until a shard has joined. */
    @Nullable
    TransactionId id() {
        if (id == null && !participants.isEmpty()) {
            ShardConnection first = participants().iterator().next().connection();
            id = TransactionId.next(
                    startedMillis,
                    services.keys().of(first.shard()),
                    first.backend().threadId());
            connections.workFor(id);
        }
        return id;
    }

    List<ShardConnection> open(List<Shard> targets, Effects.Access access, StatementNeeds needs) {
        requireIntact();
        return targets.isEmpty()
                ? List.of()
                : reads.open(targets, access, needs).stream()
                        .map(participant -> use(participant, access, needs))
                        .toList();
    }

    /** As {@link #open}, or null if that would block. */
    @Nullable
    ShardConnection tryOpen(Shard shard, Effects.Access access, StatementNeeds needs) {
        requireIntact();
        Participant participant = reads.tryOpen(shard, access, needs);
        return participant == null ? null : use(participant, access, needs);
    }

    boolean holdsLocksIn(TableSet tables) {
        return participants().stream()
                .anyMatch(participant -> participant.holdsLocks()
                        && (tables.mayBeIn(participant.shard().keyspace())
                                || participant.connection().isReserved()));
    }

    /** Whether it is a SERIALIZABLE read in autocommit, which takes no locks, while other proxies may commit. */
    boolean needsOneMoment() {
        return serializable && !services.otherProxies().isAlone();
    }

    /** A savepoint in the middle of a statement, which may go on with the connections that it has. */
    Savepoints.Savepoint markStatement() {
        Savepoints.Savepoint savepoint = savepoints.set(null);
        participants().stream().filter(Participant::isInStatement).forEach(savepoints::catchUp);
        return savepoint;
    }

    void rollbackTo(Savepoints.Savepoint savepoint) {
        requireIntact();
        // Undoing takes as long as it takes, as it does on one server.
        List<Participant> affected = savepoints.queueRollbackTo(savepoint);
        if (savepoints.precedesAllWork(savepoint) && reads.hasSnapshots()) {
            // MySQL drops the snapshot at such a rollback, and so must every shard.
            affected = List.copyOf(participants());
            affected.forEach(participant -> restart(participant, isolation));
            reads.dropSnapshots();
        }
        affected.forEach(participant -> participant.connection().sendQueued());
        affected.forEach(participant -> participant.connection().settle());
        requireIntact();
    }

    /**
     * Asks the shards whether a failed statement has rolled back their whole transaction. Returns the error if so.
     */
    Optional<SqlError> inspect() {
        connections.quiesce(this::includes);
        participants().stream()
                .filter(participant -> participant.isInStatement() && !participant.isLost())
                .forEach(Participant::confirmStillOpen);
        return loss();
    }

    void requireIntact() {
        loss().ifPresent(error -> {
            throw new Aborted(error);
        });
    }

    void statementEnded() {
        participants().forEach(Participant::statementEnded);
        movedRows.forgetSearches();
        reads.statementEnded();
    }

    /** Drops lost shards that no statement has used. The commit point can't be dropped, as it will store the decision. */
    private Optional<SqlError> loss() {
        for (Iterator<Participant> all = participants().iterator(); all.hasNext(); ) {
            Participant participant = all.next();
            if (participant.isLost()) {
                boolean decides = kind != Kind.READ && !participant.isBranch();
                if (participant.isUsed() || decides || participant.connection().isReserved()) {
                    return Optional.of(participant.loss());
                }
                all.remove();
                reads.forget(participant);
                participant.connection().backend().close();
                connections.release(participant.connection());
            }
        }
        return Optional.empty();
    }

    /** The session must hold the shard's connection. */
    Participant join(Shard shard, String level) {
        ShardConnection connection = requireNonNull(connections.held(shard)).use(session.settings());
        boolean onlyReads = kind == Kind.READ || session.readsReplicas();
        TransactionId global = onlyReads ? null : id();
        BranchId branch = global == null
                ? null
                : new BranchId(
                        global, services.keys().of(shard), connection.backend().threadId());
        Participant participant = new Participant(connection, branch)
                .begin(level, session.isolation(), onlyReads && level.equals(REPEATABLE_READ));
        participants.put(shard, participant);
        savepoints.shardJoined();
        if (!onlyReads && savepoints.anyFollowsWork()) {
            keepSnapshotPastRollbacks(participant);
        }
        return participant;
    }

    /** For a participant with no write to keep. It commits, as a rollback would empty the statement's temporary tables. */
    void restart(Participant participant, String level) {
        participant.queueCommit();
        participant.begin(level, session.isolation(), false);
        savepoints.forget(participant);
        if (kind == Kind.EXPLICIT && (participant.isInStatement() || savepoints.anyFollowsWork())) {
            keepSnapshotPastRollbacks(participant);
        }
        if (participant.isInStatement()) {
            savepoints.catchUp(participant);
        }
    }

    /** A rollback to a savepoint that was set before InnoDB joined ends InnoDB's transaction, and its snapshot. */
    private void keepSnapshotPastRollbacks(Participant participant) {
        if (isolation.equals(REPEATABLE_READ)) {
            participant.connection().enqueue(CommitLog.ENLIST);
        }
    }

    private ShardConnection use(Participant participant, Effects.Access access, StatementNeeds needs) {
        boolean writes = access == Effects.Access.WRITE;
        participant.use(access != Effects.Access.READ || isolation.equals("SERIALIZABLE"), writes);
        wrotePastSnapshot |= writes && reads.hasSnapshots();
        if (!needs.searched.isEmpty() && !locksGaps(isolation)) {
            // This goes before the savepoint, as InnoDB frees all locks on a rollback to a savepoint set before any
            // read.
            movedRows.willSearch(participant, needs.searched, isolation.equals("READ-UNCOMMITTED"));
        }
        savepoints.catchUp(participant);
        if (writes) {
            written = written.plus(needs.written());
            if (needs.hidesQueries && kind == Kind.EXPLICIT) {
                participant.mayOpenSnapshot();
            }
            movedRows.mayWrite(participant.shard(), needs.movement);
        }
        return participant.connection().use(session.settings());
    }
}
