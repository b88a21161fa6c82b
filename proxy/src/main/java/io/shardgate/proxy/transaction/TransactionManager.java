package io.shardgate.proxy.transaction;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.cluster.xa.LockWaits;
import io.shardgate.proxy.cluster.xa.TransactionId;
import io.shardgate.proxy.mysql.client.Reply;
import io.shardgate.proxy.mysql.protocol.ServerStatus;
import io.shardgate.proxy.session.connections.SessionConnections;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.session.state.SessionState;
import io.shardgate.proxy.session.state.Settings;
import io.shardgate.proxy.transaction.snapshot.SnapshotGate;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.TableSet;
import io.shardgate.routing.planner.statement.TransactionStatement;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.TableName;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One session's transactions. Every statement gets its shard connections here, and gives them back here. */
public final class TransactionManager {
    private static final int ROWS_WORTH_DRAINING = 1000;

    private TransactionServices transactionServices;
    private final SessionState session;
    private final SessionConnections connections;
    private final TransactionControl control;
    private final ShardChoice choice;
    private final StatementScope running;

    public TransactionManager(TransactionServices transactionServices, SessionState session) {
        this.transactionServices = transactionServices;
        this.session = session;
        connections = new SessionConnections(transactionServices.shards(), session);
        control = new TransactionControl(transactionServices, connections, session);
        choice = new ShardChoice(this::isPromising, connections);
        running = new StatementScope(session, connections, control, choice);
        transactionServices.deadlocks().watch(connections);
    }

    public StatementScope statement() {
        return running;
    }

    /** Whether a transaction is open whose snapshots may be older than this {@link System#nanoTime}. */
    public boolean beganBefore(long time) {
        Transaction current = control.current();
        return current != null && current.beganAt() - time < 0;
    }

    public boolean isOpen() {
        return control.current() != null;
    }

    /** Whether a transaction is open that has the snapshots it needs for these shards. New ones must open together. */
    public boolean isReadyToRead(List<Shard> shards) {
        Transaction current = control.current();
        return current != null && current.reads().isReadyToRead(shards);
    }

    /** Between transactions, after a reload. Never blocks. */
    public void moveTo(TransactionServices next) {
        transactionServices.deadlocks().forget(connections);
        transactionServices = next;
        control.moveTo(next);
        connections.moveTo(next.shards());
        next.deadlocks().watch(connections);
    }

    /** Whether it has a transaction, or anything else that lives on a connection. */
    public boolean holdsState() {
        return isOpen() || connections.hasReserved();
    }

    /** Throws if the running statement has been told to stop. */
    public void requireNotStopped() {
        connections.checkNotCancelled();
    }

    /** Asks any of the shards something that touches no row, and keeps no connection that wasn't held before. */
    public <T> T withConnection(List<Shard> shards, Function<ShardConnection, T> question) {
        Shard shard = choice.choose(shards, isOpen());
        boolean held = connections.held(shard) != null;
        ShardConnection connection = borrow(shard);
        T answer = question.apply(connection);
        if (!held) {
            connections.release(connection);
        }
        return answer;
    }

    /** Whether the open transaction has written since its first snapshot, and so may see rows newer than that. */
    public boolean wrotePastSnapshot() {
        Transaction current = control.current();
        return current != null && current.wrotePastSnapshot();
    }

    /** Whether the running statement is a transaction of its own. */
    public boolean autocommits() {
        return session.autocommit() && (statusFlags() & ServerStatus.IN_TRANSACTION) == 0;
    }

    public boolean isInReadOnlyTransaction() {
        return (statusFlags() & ServerStatus.IN_READ_ONLY_TRANSACTION) != 0;
    }

    public int statusFlags() {
        Transaction current = control.current();
        boolean open = current != null && current.kind() == Transaction.Kind.EXPLICIT;
        return (open ? ServerStatus.IN_TRANSACTION : 0)
                | (open && control.isReadOnly() ? ServerStatus.IN_READ_ONLY_TRANSACTION : 0)
                | (session.autocommit() ? ServerStatus.AUTOCOMMIT : 0);
    }

    /**
     * A shard for work that any can do: one already held, or else one that is likely to be needed or at least to
     * answer.
     */
    public Shard anyShard(Keyspace keyspace) {
        return choice.choose(keyspace.shards(), control.current() != null || !session.autocommit());
    }

    /** A connection for a statement that touches no table, and so starts no transaction. */
    public ShardConnection borrow(Shard shard) {
        return connections.acquire(shard).use(session.settings());
    }

    /** As {@link #borrow}, for EXPLAIN, SHOW and information_schema, which can open an open transaction's snapshot. */
    public ShardConnection borrowToRead(Shard shard) {
        Transaction current = control.current();
        Participant participant = current == null ? null : current.participant(shard);
        if (current != null && participant != null) {
            current.reads().beforeHiddenRead(List.of(shard));
            participant.mayOpenSnapshot();
        }
        return borrow(shard);
    }

    /**
     * Connections on which to read or write tables, in the order given, each with the session's settings. Reads on them
     * agree on every cross-shard commit. A write on several belongs inside {@link #atomically}.
     */
    public List<ShardConnection> open(List<Shard> targets, Effects.Access access) {
        return running.open(targets, access);
    }

    /**
     * As {@link #open}, for stored code, which may write any table of its shard.
     *
     * @param readsSnapshot whether the client may be shown what the code reads
     */
    public ShardConnection openForStoredCode(Shard shard, boolean readsSnapshot) {
        return running.openForStoredCode(shard, readsSnapshot);
    }

    /** On the event loop: as {@link #open} or {@link #borrow}, or null if that would block. */
    public @Nullable ShardConnection tryOpen(Shard shard, Effects effects) {
        return running.tryOpen(shard, effects);
    }

    /**
     * Lets a plain read of these shards do without a transaction, or gives null. It then gets its connections from
     * {@link #borrow} or {@link #tryOpen}. Never blocks.
     */
    public @Nullable OptimisticRead tryOptimisticRead(List<Shard> shards, TableSet tables) {
        boolean alone =
                session.autocommit() && control.isIdle() && !connections.hasReserved() && !session.readsReplicas();
        return alone ? OptimisticRead.at(shards, tables, transactionServices) : null;
    }

    /** Before the first row of an optimistic read goes to the client: restarts the query unless the snapshots agree. */
    public void confirm(OptimisticRead optimistic, List<Reply.Rows> results) {
        // Each row comes from a sharded table, so a shard's snapshot is open by its first row.
        results.forEach(Reply.Rows::awaitRow);
        if (optimistic.agreed()) {
            return;
        }
        for (Reply.Rows rows : results) {
            // A short reply is cheaper to read than its connection is to replace.
            for (int row = 0; row < ROWS_WORTH_DRAINING && rows.next() != null; row++) {}
        }
        connections.quiesce(shard -> false);
        connections.startAgain();
        throw optimistic.restart();
    }

    /** Whether the next statement is a transaction of its own, for which any pooled connection will do. */
    public boolean isIdle() {
        return session.autocommit() && control.isIdle() && connections.isEmpty();
    }

    /** A second, READ COMMITTED connection outside the transaction, until the statement ends. */
    public ShardConnection sideConnection(Shard shard) {
        Transaction current = control.current();
        TransactionId owner = current == null ? null : current.id();
        return connections
                .sideConnection(shard)
                .use(session.settings()
                        .with(Map.of(
                                Settings.ISOLATION,
                                Settings.quote("READ-COMMITTED"),
                                Settings.userVariable(LockWaits.OWNER_VARIABLE),
                                owner == null ? "NULL" : "_binary " + Settings.quote(owner.toString()))));
    }

    /** The connection that serves all the session's work on a shard until {@link #unreserve}. */
    public ShardConnection reserve(Shard shard) {
        ShardConnection connection = borrow(shard);
        connection.reserve();
        return connection;
    }

    /** The connection is reset and given back once neither statement nor transaction needs it. */
    public void unreserve(Shard shard) {
        ShardConnection connection = connections.held(shard);
        if (connection != null) {
            connection.unreserve();
        }
    }

    /** Runs a write of any number of steps. If it fails it is undone everywhere, and an open transaction goes on. */
    public <T> T atomically(Supplier<T> write) {
        return running.atomically(write);
    }

    /** Whether the next statement's locks keep rows from arriving where it has searched. */
    public boolean locksGaps() {
        return Transaction.locksGaps(control.isolation());
    }

    /** For a scatter read inside {@link #validated}, which then needn't hold its rows back. */
    public void confirmViews(List<Reply.Rows> results) {
        if (running.hasSingleViews()) {
            results.forEach(Reply.Rows::awaitRow);
            running.requireViewsAgreed(this::sideConnection);
        }
    }

    /**
     * Runs a statement that locks rows of {@code tables} but no gaps, or reads {@code viewed} with no snapshot.
     *
     * @throws Restart if a moving row may have been missed, or a commit seen in part
     */
    public <T> T validated(Set<TableName> tables, @Nullable TableSet viewed, Supplier<T> statement) {
        try {
            return running.validated(tables, viewed, statement);
        } catch (RowMayHaveMoved moved) {
            // The transaction's own connection would keep a lock that it had waited for.
            moved.underWay.forEach((shard, arrivals) -> sideConnection(shard).execute(arrivals.passOver()));
            String names = tables.stream().map(TableName::name).sorted().collect(Collectors.joining(", "));
            throw new Restart(Restart.Reason.ROW_MOVED, ErrorCode.ROWS_KEEP_MOVING.error(names));
        }
    }

    /** Inside {@link #atomically}: notes that a row is changing shards. */
    public void moveRow(TableName table, Shard from, Shard to) {
        requireNonNull(control.current()).movedRows().moved(table, from, to);
    }

    /**
     * Runs a CALL on a connection from {@link #open}, and follows what the procedure does to the transaction.
     *
     * @param mayCommit asked only if other shards have written, when the CALL is refused for it
     */
    public <T> T call(ShardConnection connection, BooleanSupplier mayCommit, Supplier<T> call) {
        // The procedure may commit by itself.
        try (SnapshotGate.Commit passed = transactionServices.gate().enterToCommit(connection.shard(), TableSet.ALL)) {
            return new ProcedureCall(session, control, connection).run(mayCommit, call);
        }
    }

    /** Returns its warnings. */
    public List<ErrorCode> execute(TransactionStatement statement) {
        return control.execute(statement);
    }

    /** After a change that no rollback undoes: a rollback of the open transaction will give this warning. */
    public void noteIrreversible(ErrorCode warning) {
        control.noteIrreversible(warning);
    }

    /** As MySQL does when autocommit is turned off inside a transaction. */
    public void forgetIrreversible() {
        control.forgetIrreversible();
    }

    /** On the event loop: as {@link #execute}, passing on the failure or null. Returns false if it would block. */
    public boolean tryExecute(TransactionStatement statement, Consumer<@Nullable SqlError> then) {
        return control.tryExecute(statement, then);
    }

    /** The implicit commit before DDL, which a read-only transaction mode forbids. */
    public void commitForDdl() {
        commit();
        connections.flush();
        if (session.readOnly()) {
            throw ErrorCode.READ_ONLY_TRANSACTION.error();
        }
    }

    public void commit() {
        control.commit();
    }

    /** For a statement that goes on afterwards, and must not be in its own way. */
    public void rollback() {
        running.startAgain();
        connections.flush();
    }

    /** Rolls back, and gives up every connection. */
    public void reset() {
        control.rollback();
        connections.unreserveAll();
        statementEnded();
    }

    public void close() {
        reset();
        transactionServices.deadlocks().forget(connections);
    }

    /** Gives back the connections that no transaction needs. Blocks only after a statement on several shards. */
    public void statementEnded() {
        running.end();
    }

    /** Returns what to tell the client, which differs from the failure if more than the statement was lost. */
    public RuntimeException statementFailed(RuntimeException failure) {
        RuntimeException told = running.survive(failure);
        if ((statusFlags() & ServerStatus.IN_TRANSACTION) == 0 && control.current() != null) {
            control.rollback();
        }
        connections.quiesce(control::includes);
        statementEnded();
        return told;
    }

    /** From any thread that may block: makes the running statement fail, as KILL QUERY does. */
    public void interrupt() {
        connections.interrupt();
    }

    /** From any thread: the client is gone, so its work stops and its locks go. A commit under way is finished. */
    public void abort() {
        connections.abort();
    }

    private boolean isPromising(Shard shard) {
        return session.readsReplicas()
                ? transactionServices.shards().hasHealthyReplica(shard)
                : transactionServices.shards().isAnswering(shard)
                        && transactionServices.shards().hasRoom(shard);
    }
}
