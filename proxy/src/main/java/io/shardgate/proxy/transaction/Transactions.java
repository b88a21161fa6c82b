package io.shardgate.proxy.transaction;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.protocol.ServerStatus;
import io.shardgate.proxy.shard.Lease;
import io.shardgate.proxy.shard.Shards;
import io.shardgate.proxy.state.SessionState;
import io.shardgate.proxy.state.Settings;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.SessionItem;
import io.shardgate.routing.statement.TransactionStatement;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.Shard;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One session's hold on the shards. Every statement gets its connections here and ends here. */
public final class Transactions {
    private static final int DEADLOCK = 1213;
    private static final String STATEMENT_SAVEPOINT = "_shardgate_statement";

    private final Shards shards;
    private final SessionState session;
    /** Concurrent, as a client's leaving is noticed on another thread. */
    private final Map<Shard, Lease> leases = new ConcurrentHashMap<>();

    private final Set<Shard> participants = new LinkedHashSet<>();
    private final Map<Shard, Lease> probes = new ConcurrentHashMap<>();
    private final Set<Shard> pinned = new HashSet<>();
    private int depth;
    private boolean open;
    private boolean readOnly;
    private @Nullable Boolean nextReadOnly;
    private @Nullable String isolation;

    public Transactions(Shards shards, SessionState session) {
        this.shards = shards;
        this.session = session;
    }

    public int statusFlags() {
        return (open ? ServerStatus.IN_TRANSACTION : 0)
                | (open && readOnly ? ServerStatus.IN_READ_ONLY_TRANSACTION : 0)
                | (session.autocommit() ? ServerStatus.AUTOCOMMIT : 0);
    }

    /** A shard for work that any can do: one already held, or else the next in turn. */
    public Shard anyShard(Keyspace keyspace) {
        for (Shard shard : keyspace.shards()) {
            if (leases.containsKey(shard)) {
                return shard;
            }
        }
        return keyspace.shards()
                .get(ThreadLocalRandom.current().nextInt(keyspace.shards().size()));
    }

    /** A connection for a statement that touches no table, and so starts no transaction. */
    public Lease borrow(Shard shard) {
        Lease lease = leases.get(shard);
        if (lease == null) {
            lease = shards.lease(shard, session, !leases.isEmpty());
            leases.put(shard, lease);
        }
        return lease.use(session.settings());
    }

    /** Connections on which to read or write tables, in the order given, each with the session's settings. */
    public List<Lease> open(List<Shard> targets, Effects.Access access) {
        enter(access);
        return targets.stream().map(shard -> join(borrow(shard))).toList();
    }

    /** On the event loop: as {@link #open} or {@link #borrow}, or null if that would block. */
    public @Nullable Lease tryOpen(Shard shard, Effects effects) {
        Lease lease = leases.get(shard);
        if (lease == null) {
            lease = shards.tryLease(shard, session);
        }
        if (lease == null) {
            return null;
        }
        leases.put(shard, lease);
        lease.use(session.settings());
        if (!effects.usesTables()) {
            return lease;
        }
        enter(effects.access());
        return join(lease);
    }

    /** A second, READ COMMITTED connection outside the transaction, until the statement ends. */
    public Lease probe(Shard shard) {
        return probes.computeIfAbsent(shard, key -> shards.lease(shard, session, true))
                .use(session.settings().with("transaction_isolation", "'READ-COMMITTED'"));
    }

    /** The connection that serves all the session's work on a shard until {@link #unpin}. */
    public Lease pin(Shard shard) {
        Lease lease = borrow(shard);
        pinned.add(shard);
        return lease;
    }

    public void unpin(Shard shard) {
        if (pinned.remove(shard) && !participants.contains(shard)) {
            requireNonNull(leases.get(shard)).connection().close();
        }
    }

    /** From any thread that may block: KILL QUERY on every connection of the running statement. */
    public void interrupt() {
        leases.values().forEach(shards::interrupt);
        probes.values().forEach(shards::interrupt);
    }

    /** Runs a read made of several queries, on shards among {@code possible}. The steps may be run twice. */
    public <T> T acrossSteps(List<Shard> possible, Effects.Access access, Supplier<T> steps) {
        enter(access);
        return open ? steps.get() : implicitly(steps);
    }

    public <T> T atomically(List<Shard> targets, Function<List<Lease>, T> write) {
        return atomically(() -> write.apply(open(targets, Effects.Access.WRITE)));
    }

    /** Runs a write of any number of steps. If it fails it is undone everywhere, and an open transaction goes on. */
    public <T> T atomically(Supplier<T> write) {
        enter(Effects.Access.WRITE);
        if (!open) {
            return implicitly(write);
        }
        String savepoint = STATEMENT_SAVEPOINT + ++depth;
        participants.forEach(shard -> requireNonNull(leases.get(shard)).before("SAVEPOINT " + savepoint));
        try {
            return write.get();
        } catch (RuntimeException e) {
            if (endsTransaction(e)) {
                rollback();
            }
            for (Shard shard : participants) {
                Lease lease = requireNonNull(leases.get(shard));
                lease.settle();
                lease.execute("ROLLBACK TO " + savepoint);
            }
            throw e;
        } finally {
            depth--;
        }
    }

    private <T> T implicitly(Supplier<T> work) {
        begin();
        try {
            T result = work.get();
            commit();
            return result;
        } catch (RuntimeException e) {
            rollback();
            throw e;
        }
    }

    public void execute(TransactionStatement statement) {
        switch (statement) {
            case TransactionStatement.Begin begin -> {
                if (begin.consistentSnapshot()) {
                    throw ErrorCode.UNSUPPORTED.error("WITH CONSISTENT SNAPSHOT");
                }
                if (open) {
                    commit();
                }
                nextReadOnly = begin.readOnly() != null ? begin.readOnly() : nextReadOnly;
                begin();
            }
            case TransactionStatement.End end -> {
                if (end.chain()) {
                    throw ErrorCode.UNSUPPORTED.error("AND CHAIN");
                }
                end(end.commit() ? "COMMIT" : "ROLLBACK");
            }
            case TransactionStatement.Characteristics next -> characteristics(next);
            default -> throw ErrorCode.UNSUPPORTED.error("savepoints");
        }
    }

    private void characteristics(TransactionStatement.Characteristics change) {
        if (change.session()) {
            if (change.isolation() != null) {
                session.setSettings(
                        session.settings().with("transaction_isolation", Settings.quote(change.isolation())));
            }
            if (change.readOnly() != null) {
                session.hold(SessionItem.TRANSACTION_READ_ONLY, change.readOnly() ? "1" : "0");
            }
        } else if (open) {
            throw ErrorCode.TRANSACTION_IN_PROGRESS.error();
        } else {
            isolation = change.isolation() != null ? change.isolation() : isolation;
            nextReadOnly = change.readOnly() != null ? change.readOnly() : nextReadOnly;
        }
    }

    /** The implicit commit before DDL, which a read-only transaction mode forbids. */
    public void commitForDdl() {
        commit();
        if (session.readOnly()) {
            throw ErrorCode.READ_ONLY_TRANSACTION.error();
        }
    }

    public void commit() {
        end("COMMIT");
    }

    public void rollback() {
        leases.values().forEach(Lease::settle);
        try {
            end("ROLLBACK");
        } catch (SqlError lost) {
            // A server rolls back the transaction of a connection that it has lost.
        }
    }

    /** Never blocks: gives back the connections that no transaction needs. */
    public void statementEnded() {
        probes.values().forEach(Lease::release);
        probes.clear();
        leases.values().removeIf(lease -> {
            boolean free = !participants.contains(lease.shard()) && !pinned.contains(lease.shard());
            if (free) {
                lease.release();
            } else {
                lease.statementEnded();
            }
            return free;
        });
    }

    public void statementFailed(RuntimeException failure) {
        participants.forEach(shard -> requireNonNull(leases.get(shard)).settle());
        if (endsTransaction(failure)) {
            rollback();
        }
        statementEnded();
    }

    /** From any thread: the client is gone, so its work stops and its locks go. */
    public void abort() {
        leases.values().forEach(shards::abort);
    }

    private boolean endsTransaction(RuntimeException failure) {
        return (failure instanceof SqlError error && error.code() == DEADLOCK)
                || participants.stream()
                        .anyMatch(shard ->
                                !requireNonNull(leases.get(shard)).connection().isOpen());
    }

    private void enter(Effects.Access access) {
        if (!open && !session.autocommit()) {
            begin();
        }
        boolean forbidden = open ? readOnly : Objects.requireNonNullElse(nextReadOnly, session.readOnly());
        if (forbidden && access.compareTo(Effects.Access.EXCLUSIVE_LOCK) >= 0) {
            throw ErrorCode.READ_ONLY_TRANSACTION.error();
        }
    }

    private void begin() {
        open = true;
        readOnly = Objects.requireNonNullElse(nextReadOnly, session.readOnly());
        isolation = Objects.requireNonNullElse(isolation, session.isolation());
    }

    private Lease join(Lease lease) {
        if (open && participants.add(lease.shard())) {
            if (isolation != null && !isolation.equals(session.isolation())) {
                lease.before("SET TRANSACTION ISOLATION LEVEL " + isolation.replace('-', ' '));
            }
            lease.before("BEGIN");
            for (int level = 1; level <= depth; level++) {
                lease.before("SAVEPOINT " + STATEMENT_SAVEPOINT + level);
            }
        }
        return lease;
    }

    private void end(String verb) {
        try {
            participants.forEach(shard -> requireNonNull(leases.get(shard)).execute(verb));
        } finally {
            participants.clear();
            open = false;
            readOnly = false;
            nextReadOnly = null;
            isolation = null;
            statementEnded();
        }
    }
}
