package io.shardgate.proxy.transaction;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.backend.Reply;
import io.shardgate.proxy.backend.ShardUnavailable;
import io.shardgate.proxy.control.LockWaits;
import io.shardgate.proxy.control.TransactionId;
import io.shardgate.proxy.protocol.ServerStatus;
import io.shardgate.proxy.shard.Holdings;
import io.shardgate.proxy.shard.Lease;
import io.shardgate.proxy.state.SessionState;
import io.shardgate.proxy.state.Settings;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.statement.TransactionStatement;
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
import org.jspecify.annotations.Nullable;

/** One session's hold on the shards. Every statement gets its connections here and ends here. */
public final class Transactions {
    private static final int ROWS_WORTH_DRAINING = 1000;

    private Coordinator coordinator;
    private final SessionState session;
    private final Holdings holdings;
    private final Lifecycle lifecycle;
    private final ShardChoice choice;
    private final RunningStatement running;

    public Transactions(Coordinator coordinator, SessionState session) {
        this.coordinator = coordinator;
        this.session = session;
        holdings = new Holdings(coordinator.shards(), session);
        lifecycle = new Lifecycle(coordinator, holdings, session);
        choice = new ShardChoice(this::isPromising, holdings);
        running = new RunningStatement(session, holdings, lifecycle, choice);
        coordinator.deadlocks().watch(holdings);
    }

    /** Whether a transaction is open whose snapshots may be older than this {@link System#nanoTime}. */
    public boolean beganBefore(long time) {
        Transaction current = lifecycle.current();
        return current != null && current.beganAt() - time < 0;
    }

    public boolean isOpen() {
        return lifecycle.current() != null;
    }

    /** Whether a transaction is open that has the snapshots it needs for these shards. New ones must open together. */
    public boolean isReadyToRead(List<Shard> shards) {
        Transaction current = lifecycle.current();
        return current != null && current.isReadyToRead(shards);
    }

    /** Between transactions, after a reload. Never blocks. */
    public void moveTo(Coordinator next) {
        coordinator.deadlocks().forget(holdings);
        coordinator = next;
        lifecycle.moveTo(next);
        holdings.moveTo(next.shards());
        next.deadlocks().watch(holdings);
    }

    /** Whether it has a transaction, or anything else that lives on a connection. */
    public boolean holdsState() {
        return isOpen() || holdings.hasPinned();
    }

    /** Throws if the running statement has been told to stop. */
    public void requireNotStopped() {
        holdings.proceed();
    }

    /** Asks any of the shards something that touches no row, and keeps no connection that wasn't held before. */
    public <T> T briefly(List<Shard> shards, Function<Lease, T> question) {
        Shard shard = choice.choose(shards, isOpen());
        boolean held = holdings.held(shard) != null;
        Lease lease = borrow(shard);
        T answer = question.apply(lease);
        if (!held) {
            holdings.release(lease);
        }
        return answer;
    }

    /** Whether the open transaction has written since its first snapshot, and so may see rows newer than that. */
    public boolean wrotePastSnapshot() {
        Transaction current = lifecycle.current();
        return current != null && current.wrotePastSnapshot();
    }

    public int statusFlags() {
        Transaction current = lifecycle.current();
        boolean open = current != null && current.kind() == Transaction.Kind.EXPLICIT;
        return (open ? ServerStatus.IN_TRANSACTION : 0)
                | (open && lifecycle.isReadOnly() ? ServerStatus.IN_READ_ONLY_TRANSACTION : 0)
                | (session.autocommit() ? ServerStatus.AUTOCOMMIT : 0);
    }

    /**
     * A shard for work that any can do: one already held, or else one that is likely to be needed or at least to
     * answer.
     */
    public Shard anyShard(Keyspace keyspace) {
        return choice.choose(keyspace.shards(), lifecycle.current() != null || !session.autocommit());
    }

    /** Whether the statement has used no table, and has failed only because {@link #anyShard} chose badly. */
    public boolean tryAnotherShard(ShardUnavailable failure) {
        return running.tryAnotherShard(failure);
    }

    /** A connection for a statement that touches no table, and so starts no transaction. */
    public Lease borrow(Shard shard) {
        return holdings.lease(shard).use(session.settings());
    }

    /**
     * Connections on which to read or write tables, in the order given, each with the session's settings. Reads on them
     * agree on every cross-shard commit. A write on several belongs inside {@link #atomically}.
     */
    public List<Lease> open(List<Shard> targets, Effects.Access access) {
        return running.open(targets, access);
    }

    /** On the event loop: as {@link #open} or {@link #borrow}, or null if that would block. */
    public @Nullable Lease tryOpen(Shard shard, Effects effects) {
        return running.tryOpen(shard, effects);
    }

    /**
     * Lets a plain read of these shards do without a transaction, or gives null. It then gets its connections from
     * {@link #borrow} or {@link #tryOpen}. Never blocks.
     */
    public @Nullable Glance tryGlance(List<Shard> shards) {
        boolean alone = session.autocommit() && lifecycle.isIdle() && !holdings.hasPinned() && !session.readsReplicas();
        return alone ? Glance.at(shards, coordinator) : null;
    }

    /** After a glance whose snapshots may disagree: drops its replies, so that the statement can start again. */
    public void abandonGlance(List<Reply.Rows> results) {
        for (Reply.Rows rows : results) {
            // A short reply is cheaper to read than its connection is to replace.
            for (int row = 0; row < ROWS_WORTH_DRAINING && rows.next() != null; row++) {}
        }
        holdings.quiesce(shard -> false);
        holdings.startAgain();
    }

    /** Whether the next statement is a transaction of its own, for which any pooled connection will do. */
    public boolean isIdle() {
        return session.autocommit() && lifecycle.isIdle() && holdings.isEmpty();
    }

    /** Before a statement opens its shards: one that locks some tables may read others from the snapshot. */
    public void expect(Effects effects) {
        running.expect(effects);
    }

    /** A second, READ COMMITTED connection outside the transaction, until the statement ends. */
    public Lease probe(Shard shard) {
        Transaction current = lifecycle.current();
        TransactionId owner = current == null ? null : current.id();
        return holdings.probe(shard)
                .use(session.settings()
                        .with(Map.of(
                                Settings.ISOLATION,
                                Settings.quote("READ-COMMITTED"),
                                Settings.userVariable(LockWaits.OWNER_VARIABLE),
                                owner == null ? "NULL" : "_binary " + Settings.quote(owner.toString()))));
    }

    /** The connection that serves all the session's work on a shard until {@link #unpin}. */
    public Lease pin(Shard shard) {
        Lease lease = borrow(shard);
        lease.pin();
        return lease;
    }

    /** The connection is reset and given back once neither statement nor transaction needs it. */
    public void unpin(Shard shard) {
        Lease lease = holdings.held(shard);
        if (lease != null) {
            lease.unpin();
        }
    }

    /**
     * Runs a read made of several queries, on shards among {@code shards}, that all see one snapshot. The steps may be
     * run twice, so no row may reach the client before their last {@link #open}.
     */
    public <T> T acrossSteps(List<Shard> shards, Effects.Access access, Supplier<T> steps) {
        return running.acrossSteps(shards, access, steps);
    }

    /** Runs a write of any number of steps. If it fails it is undone everywhere, and an open transaction goes on. */
    public <T> T atomically(Supplier<T> write) {
        return running.atomically(write);
    }

    /** Whether the next statement's locks keep rows from arriving where it has searched. */
    public boolean locksGaps() {
        return Transaction.locksGaps(lifecycle.isolation());
    }

    /**
     * Runs a statement that locks rows of these tables, but no gaps.
     *
     * @throws RowMayHaveMoved once the commits that it met have ended
     */
    public <T> T searching(Set<TableName> tables, Supplier<T> statement) {
        try {
            return running.searching(tables, statement);
        } catch (RowMayHaveMoved moved) {
            // The transaction's own connection would keep a lock that it had waited for.
            moved.underWay.forEach((shard, arrivals) -> probe(shard).execute(arrivals.passOver()));
            throw moved;
        }
    }

    /** Inside {@link #atomically}: notes that a row is changing shards. */
    public void moveRow(TableName table, Shard from, Shard to) {
        requireNonNull(lifecycle.current()).movedRows().moved(table, from, to);
    }

    /**
     * Runs a CALL on a connection from {@link #open}, and follows what the procedure does to the transaction.
     *
     * @param mayCommit asked only if other shards have written, when the CALL is refused for it
     */
    public <T> T call(Lease lease, BooleanSupplier mayCommit, Supplier<T> call) {
        return new ProcedureCall(session, lifecycle, lease).run(mayCommit, call);
    }

    /** Returns its warnings. */
    public List<ErrorCode> execute(TransactionStatement statement) {
        return lifecycle.execute(statement);
    }

    /** After a change that no rollback undoes: a rollback of the open transaction will give this warning. */
    public void noteIrreversible(ErrorCode warning) {
        lifecycle.noteIrreversible(warning);
    }

    /** Lets the running statement write in a READ ONLY transaction, as all that it writes is temporary. */
    public void expectOnlyTemporaryWrites() {
        running.expectOnlyTemporaryWrites();
    }

    /** On the event loop: as {@link #execute}, passing on the failure or null. Returns false if it would block. */
    public boolean tryExecute(TransactionStatement statement, Consumer<@Nullable SqlError> then) {
        return lifecycle.tryExecute(statement, then);
    }

    /** The implicit commit before DDL, which a read-only transaction mode forbids. */
    public void commitForDdl() {
        commit();
        holdings.flush();
        if (session.readOnly()) {
            throw ErrorCode.READ_ONLY_TRANSACTION.error();
        }
    }

    public void commit() {
        lifecycle.commit();
    }

    /** For a statement that goes on afterwards, and must not be in its own way. */
    public void rollback() {
        running.startAgain();
        holdings.flush();
    }

    /** Rolls back, and gives up every connection. */
    public void reset() {
        lifecycle.rollback();
        holdings.unpinAll();
        statementEnded();
    }

    public void close() {
        reset();
        coordinator.deadlocks().forget(holdings);
    }

    /** Gives back the connections that no transaction needs. Blocks only after a statement on several shards. */
    public void statementEnded() {
        running.end();
    }

    /** Returns what to tell the client, which differs from the failure if more than the statement was lost. */
    public RuntimeException statementFailed(RuntimeException failure) {
        RuntimeException told = running.survive(failure);
        if ((statusFlags() & ServerStatus.IN_TRANSACTION) == 0 && lifecycle.current() != null) {
            lifecycle.rollback();
        }
        holdings.quiesce(lifecycle::includes);
        statementEnded();
        return told;
    }

    /** From any thread that may block: makes the running statement fail, as KILL QUERY does. */
    public void interrupt() {
        holdings.interrupt();
    }

    /** From any thread: the client is gone, so its work stops and its locks go. A commit under way is finished. */
    public void abort() {
        holdings.abort();
    }

    private boolean isPromising(Shard shard) {
        return session.readsReplicas()
                ? coordinator.shards().hasHealthyReplica(shard)
                : coordinator.recovery().doubts().isAnswering(shard)
                        && coordinator.shards().hasRoom(shard);
    }
}
