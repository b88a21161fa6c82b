package io.shardgate.proxy.transaction;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.cluster.xa.BranchId;
import io.shardgate.proxy.cluster.xa.TransactionId;
import io.shardgate.proxy.session.connections.SessionConnections;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.session.state.SessionState;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.RowMovement;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.TableName;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One transaction: the shards that have joined it, and what each has been used for. */
final class Transaction {
    static final String REPEATABLE_READ = "REPEATABLE-READ";

    private final TransactionServices services;
    private final SessionConnections connections;
    private final SessionState session;
    private final Kind kind;
    private final boolean readOnly;
    private final long startedMillis = System.currentTimeMillis();
    private final long beganAt = System.nanoTime();
    private String isolation;

    /** In the order of joining. The first is the commit point. */
    private final Map<Shard, Participant> participants = new LinkedHashMap<>();

    private final Savepoints savepoints = new Savepoints();
    private final Snapshots snapshots;
    private final MovedRows movedRows;
    private final Set<Shard> shardsRead = new LinkedHashSet<>();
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

    /**
     * What a statement is about to do on some shards.
     *
     * @param possible where the statement may go on to read, if it has several steps
     * @param searched the tables in which the statement must not miss a row that changes shards meanwhile
     */
    record Use(
            Effects.Access access,
            boolean readsSnapshot,
            List<Shard> possible,
            RowMovement movement,
            Set<TableName> searched) {}

    Transaction(
            TransactionServices services,
            SessionConnections connections,
            SessionState session,
            Kind kind,
            String isolation,
            boolean readOnly) {
        this.services = services;
        this.connections = connections;
        this.session = session;
        this.kind = kind;
        this.isolation = isolation;
        this.readOnly = readOnly;
        snapshots = new Snapshots(services);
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
    }

    static boolean locksGaps(String isolation) {
        return isolation.equals(REPEATABLE_READ) || isolation.equals("SERIALIZABLE");
    }

    boolean includes(Shard shard) {
        return participants.containsKey(shard);
    }

    /** Raises the level of a statement's own transaction, if no shard has begun at the lower one. */
    void needSnapshots() {
        if (kind != Kind.EXPLICIT && participants.isEmpty() && isolation.equals("READ-COMMITTED")) {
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

    List<ShardConnection> open(List<Shard> targets, Use use) {
        requireIntact();
        if (targets.isEmpty()) {
            return List.of();
        }
        boolean reads = usesSnapshot(use);
        List<Shard> spares = reads ? spares(targets, use) : List.of();
        List<Shard> acquiredSpares = acquire(targets, spares);
        List<Participant> joined = targets.stream().map(this::join).toList();
        if (reads) {
            snapshots.open(
                    joined,
                    acquiredSpares.stream().map(this::join).toList(),
                    use.possible().size() > 1);
        }
        return joined.stream().map(participant -> use(participant, use)).toList();
    }

    /** As {@link #open}, or null if that would block. */
    @Nullable
    ShardConnection tryOpen(Shard shard, Use use) {
        requireIntact();
        boolean opensSnapshot = usesSnapshot(use) && !snapshots.covers(participants.get(shard));
        if ((opensSnapshot
                        && !(snapshots.isEmpty() && spares(List.of(shard), use).isEmpty()))
                || connections.tryAcquire(shard) == null) {
            return null;
        }
        Participant participant = join(shard);
        if (opensSnapshot) {
            snapshots.open(List.of(participant), List.of(), false);
        }
        return use(participant, use);
    }

    /** Whether reading these shards would open no further snapshot. */
    boolean isReadyToRead(List<Shard> shards) {
        return !usesSnapshot(new Use(Effects.Access.READ, true, List.of(), RowMovement.NONE, Set.of()))
                || shards.stream().map(participants::get).allMatch(snapshots::covers);
    }

    /** WITH CONSISTENT SNAPSHOT. A shard that is unavailable is left out, and can't be read later. */
    void openAllSnapshots() {
        if (session.readsReplicas()) {
            List<Shard> served = services.eagerSnapshots().allShards().stream()
                    .filter(services.shards()::hasHealthyReplica)
                    .toList();
            acquire(served, List.of());
            served.stream()
                    .map(this::join)
                    .forEach(participant -> participant.connection().flush());
            return;
        }
        List<Shard> ready = services.eagerSnapshots().allShards().stream()
                .filter(services::isReady)
                .toList();
        acquire(ready, List.of());
        snapshots.open(ready.stream().map(this::join).toList(), List.of(), true);
        snapshots.admitNoMore();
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
                snapshots.forget(participant);
                participant.connection().backend().close();
                connections.release(participant.connection());
            }
        }
        return Optional.empty();
    }

    private boolean usesSnapshot(Use use) {
        // Replicas apply a commit each in its own time, so no gate can make their snapshots agree.
        return use.readsSnapshot() && isolation.equals(REPEATABLE_READ) && !session.readsReplicas();
    }

    /** The shards whose snapshots should open together with the first ones, so that reading them later can't fail. */
    private List<Shard> spares(List<Shard> targets, Use use) {
        if (!snapshots.isEmpty() || (kind == Kind.EXPLICIT && session.isSingleShardMode())) {
            return List.of();
        }
        EagerSnapshotPolicy eagerSnapshots = services.eagerSnapshots();
        List<Shard> likely = kind == Kind.EXPLICIT ? eagerSnapshots.likelyAfter(targets.getFirst()) : List.of();
        List<Shard> possible =
                eagerSnapshots.expectsCommitsOn(use.possible(), kind == Kind.READ) ? use.possible() : List.of();
        return likely.isEmpty() && possible.isEmpty()
                ? List.of()
                : Stream.concat(likely.stream(), possible.stream())
                        .distinct()
                        .filter(shard -> !targets.contains(shard) && services.isReady(shard))
                        .toList();
    }

    /** Returns the spares for which a connection could be had. */
    private List<Shard> acquire(List<Shard> targets, List<Shard> spares) {
        List<Shard> acquired = new ArrayList<>(spares);
        for (Shard shard : Stream.concat(targets.stream(), spares.stream())
                .sorted(Shard.ORDER)
                .toList()) {
            try {
                connections.acquire(shard);
            } catch (SqlError e) {
                connections.checkNotCancelled();
                if (!acquired.remove(shard)) {
                    throw e;
                }
            }
        }
        return acquired;
    }

    private Participant join(Shard shard) {
        Participant participant = participants.get(shard);
        if (participant != null) {
            return participant;
        }
        ShardConnection connection = requireNonNull(connections.held(shard)).use(session.settings());
        if (!isolation.equals(session.isolation())) {
            connection.enqueue("SET TRANSACTION ISOLATION LEVEL " + isolation.replace('-', ' '));
        }
        boolean onlyReads = kind == Kind.READ || session.readsReplicas();
        TransactionId global = onlyReads ? null : id();
        BranchId branch = global == null
                ? null
                : new BranchId(
                        global, services.keys().of(shard), connection.backend().threadId());
        participant = Participant.begin(connection, branch, onlyReads && isolation.equals(REPEATABLE_READ));
        participants.put(shard, participant);
        return participant;
    }

    private ShardConnection use(Participant participant, Use use) {
        Effects.Access access = use.access();
        participant.use(
                access != Effects.Access.READ || isolation.equals("SERIALIZABLE"), access == Effects.Access.WRITE);
        if (kind == Kind.EXPLICIT && usesSnapshot(use)) {
            noteRead(participant);
        }
        wrotePastSnapshot |= access == Effects.Access.WRITE && !snapshots.isEmpty();
        if (!use.searched().isEmpty() && !locksGaps(isolation)) {
            // This goes before the savepoint, as InnoDB frees all locks on a rollback to a savepoint set before any
            // read.
            movedRows.willSearch(participant, use.searched(), isolation.equals("READ-UNCOMMITTED"));
        }
        savepoints.catchUp(participant);
        if (access == Effects.Access.WRITE) {
            movedRows.mayWrite(participant.shard(), use.movement());
        }
        return participant.connection().use(session.settings());
    }

    private void noteRead(Participant participant) {
        if (shardsRead.add(participant.shard()) && shardsRead.size() > 1) {
            services.eagerSnapshots().readLate(shardsRead.iterator().next(), participant.shard());
        }
    }
}
