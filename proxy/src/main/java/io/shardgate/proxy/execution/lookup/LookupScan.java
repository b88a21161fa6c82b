package io.shardgate.proxy.execution.lookup;

import io.shardgate.proxy.cluster.ControlPlane;
import io.shardgate.proxy.cluster.lookup.LookupStates;
import io.shardgate.proxy.execution.ids.Ids;
import io.shardgate.proxy.execution.rows.ChunkReader;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.session.state.SessionState;
import io.shardgate.proxy.transaction.TransactionManager;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.semantics.binding.StoredTable;
import io.shardgate.routing.semantics.catalog.Catalog;
import io.shardgate.routing.sql.syntax.Locking;
import io.shardgate.vschema.ColumnVindex;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.KeyspaceLookup;
import io.shardgate.vschema.LookupVindex;
import io.shardgate.vschema.Shard;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Scans the tables that use a lookup vindex, to fill or verify it while traffic runs. Each chunk of rows stays locked
 * while its entries are checked and written, so a concurrent change to a row can't leave an entry stale.
 */
public final class LookupScan {
    private static final int MAX_ATTEMPTS = 20;
    private static final int CHUNK_ROWS = 200;

    private final ControlPlane control;
    private final Lookups lookups;
    private final TransactionManager transactions;
    private final Keyspace keyspace;
    private final LookupVindex lookup;
    private final List<Part> parts = new ArrayList<>();

    /** {@code rows} and {@code missing} count from the start of this run; {@code part} is one table on one shard. */
    public record Progress(String part, int partsDone, int parts, long rows, long missing) {}

    private record Part(StoredTable table, Shard shard) {
        @Override
        public String toString() {
            return table.name().name() + " on " + shard;
        }
    }

    /** {@code rest} is the position of the next chunk, unless this was the last. */
    private record Batch(int rows, int missing, Optional<String> rest) {}

    /** Changes the session's settings, so it must not be a client's. */
    public LookupScan(
            ControlPlane control, Ids ids, TransactionManager transactions, SessionState session, String vindex) {
        this.control = control;
        this.transactions = transactions;
        this.lookups = new Lookups(control, ids, transactions, session, (shard, sql) -> {});
        Catalog catalog = control.schema().current();
        Map<String, KeyspaceLookup> byName = new TreeMap<>();
        catalog.vschema()
                .lookups()
                .forEach(each ->
                        byName.put(each.keyspace().name() + "." + each.vindex().name(), each));
        KeyspaceLookup found = byName.get(vindex);
        if (found == null) {
            throw ErrorCode.LOOKUP_SCAN.error(
                    vindex, "there is no such lookup vindex. The vschema has " + byName.keySet());
        }
        keyspace = found.keyspace();
        lookup = found.vindex();
        // The owner table goes first, as the other tables may need its entries to find their rows' keyspace ids.
        keyspace.tablesUsing(lookup).stream()
                .filter(table -> catalog.table(table.name()) != null)
                .sorted(Comparator.comparing(table -> !table.use(lookup).owned()))
                .map(table -> StoredTable.of(table.name(), catalog))
                .forEach(table -> table.shards().forEach(shard -> parts.add(new Part(table, shard))));
        // Avoids gap locks, long waits while locks are held, and TIMESTAMPs made ambiguous by daylight saving.
        session.setSettings(session.settings()
                .with(Map.of(
                        "transaction_isolation",
                        "'READ-COMMITTED'",
                        "innodb_lock_wait_timeout",
                        "1",
                        "time_zone",
                        "'+00:00'")));
    }

    /** Why the lookup won't route even when it is complete. */
    public Optional<String> obstacle() {
        return parts.stream()
                .flatMap(part -> lookups.key(part.table(), part.table().table().use(lookup)).obstacle().stream())
                .findFirst();
    }

    /** Adds the missing entries, resuming at the checkpoint of an earlier run, and marks the lookup complete. */
    public Progress fill(Consumer<Progress> listener) {
        AtomicReference<LookupStates.State> saved =
                new AtomicReference<>(control.lookups().read(keyspace, lookup));
        boolean wasComplete = saved.get().complete();
        Consumer<LookupStates.State> save = state -> {
            if (!control.lookups().read(keyspace, lookup).equals(saved.getAndSet(state))) {
                throw failure(
                        "its record changed meanwhile. Is another fill running, was its table redefined, or does a"
                                + " proxy have a vschema without it?");
            }
            control.lookups().write(keyspace, lookup, state);
        };
        Progress total = scan(
                true,
                saved.get().progress(),
                checkpoint -> save.accept(new LookupStates.State(wasComplete, checkpoint)),
                listener);
        save.accept(LookupStates.State.COMPLETE);
        control.lookups().announce(keyspace.name());
        return total;
    }

    /** Counts the rows without an entry. Afterwards the lookup is used for routing only if there were none. */
    public Progress verify(Consumer<Progress> listener) {
        Progress total = scan(false, "", checkpoint -> {}, listener);
        if (total.missing() == 0) {
            control.lookups().trust(keyspace, lookup);
        } else {
            control.lookups().distrust(keyspace, lookup);
        }
        return total;
    }

    /** A checkpoint is a part's name, a line break, and a {@link ChunkReader} position. */
    private Progress scan(boolean fills, String start, Consumer<String> saveCheckpoint, Consumer<Progress> listener) {
        int first = IntStream.range(0, parts.size())
                .filter(index -> start.startsWith(parts.get(index) + "\n"))
                .findFirst()
                .orElse(0);
        long rows = 0;
        long missing = 0;
        for (int index = first; index < parts.size(); index++) {
            Part part = parts.get(index);
            Optional<String> rest = Optional.of(
                    start.startsWith(part + "\n") ? start.substring((part + "\n").length()) : ChunkReader.START);
            while (rest.isPresent()) {
                saveCheckpoint.accept(part + "\n" + rest.get());
                Batch batch = withRetries(part, rest.get(), fills);
                rows += batch.rows();
                missing += batch.missing();
                rest = batch.rest();
                listener.accept(new Progress(
                        part.toString(), rest.isPresent() ? index : index + 1, parts.size(), rows, missing));
            }
        }
        return new Progress("", parts.size(), parts.size(), rows, missing);
    }

    private Batch withRetries(Part part, String condition, boolean fills) {
        for (int attempt = 1; ; attempt++) {
            try {
                Batch batch = transactions.atomically(() -> batch(part, condition, fills));
                transactions.statementEnded();
                return batch;
            } catch (SqlError e) {
                RuntimeException cause = transactions.statementFailed(e);
                if (attempt == MAX_ATTEMPTS
                        || !(cause instanceof SqlError error && error.kind() == ErrorCode.Kind.RETRYABLE)) {
                    throw cause;
                }
            }
        }
    }

    private Batch batch(Part part, String condition, boolean fills) {
        StoredTable table = part.table();
        ColumnVindex vindex = table.table().use(lookup);
        ChunkReader chunks = ChunkReader.of(table.schema(), CHUNK_ROWS)
                .orElseThrow(
                        () -> failure("table " + table.name() + " needs a primary key of numbers, strings or dates"));
        EntryReader reader = new EntryReader(table, vindex, control.schema().current(), lookups.queries());
        ShardConnection connection = lookups.queries().open(part.shard(), Effects.Access.SHARED_LOCK);
        ChunkReader.Chunk chunk = chunks.read(connection, reader.items(), condition, Locking.FOR_SHARE);
        List<byte[] @Nullable []> rows = chunk.rows();
        List<LookupEntry> entries = reader.entries(rows);
        LookupMaintainer maintainer = lookups.maintainer(table, vindex);
        List<LookupEntry> missing = maintainer.missing(entries, Effects.Access.SHARED_LOCK);
        if (fills) {
            if (entries.size() < rows.size()) {
                throw failure("rows of " + part + " have no entry in the lookup that places them");
            }
            maintainer.add(missing);
        }
        return new Batch(rows.size(), missing.size() + rows.size() - entries.size(), chunk.next());
    }

    private SqlError failure(String reason) {
        return ErrorCode.LOOKUP_SCAN.error(keyspace.name() + "." + lookup.name(), reason);
    }
}
