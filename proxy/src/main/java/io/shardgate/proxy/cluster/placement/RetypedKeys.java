package io.shardgate.proxy.cluster.placement;

import io.shardgate.proxy.cluster.ControlPlane;
import io.shardgate.proxy.cluster.check.KeyCheck;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.cluster.schema.SchemaTracker;
import io.shardgate.proxy.cluster.topology.ServingMap;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.planner.write.TriggerHazards;
import io.shardgate.routing.semantics.binding.StoredTable;
import io.shardgate.routing.semantics.catalog.Catalog;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.semantics.catalog.TableSchema;
import io.shardgate.vschema.ColumnVindex;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.TableName;
import io.shardgate.vschema.key.ColumnType;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * If a sharding key's type is altered directly on the shards, stored values may now map to other shards. Such a table is
 * scanned for misplaced rows before the next statement uses it. So is a table that gains a trigger which can change keys.
 */
public final class RetypedKeys {
    /** A failed scan's error is reused for this many times the scan's duration, to limit the load of repeated scans. */
    private static final int VERDICT_LIFE = 10;

    private final Supplier<ServingMap> serving;
    private final SchemaTracker tracker;
    private final Map<TableName, Suspect> suspects = new ConcurrentHashMap<>();

    /** A table that needs a scan. Compared by identity, so a scan begun before a second change can't clear that change. */
    private final class Suspect {
        private final StoredTable table;
        private final boolean retyped;
        private final ReentrantLock inspecting = new ReentrantLock();
        private @Nullable SqlError verdict;
        private long verdictEnds;
        private boolean cleared;

        Suspect(StoredTable table, boolean retyped) {
            this.retyped = retyped;
            this.table = table;
        }

        void requireSound() {
            inspecting.lock();
            try {
                if (!cleared && (verdict == null || System.nanoTime() - verdictEnds > 0)) {
                    long start = System.nanoTime();
                    verdict = inspect(table, retyped);
                    verdictEnds = start + (System.nanoTime() - start) * VERDICT_LIFE;
                    cleared = verdict == null;
                }
                if (verdict != null) {
                    throw verdict;
                }
                suspects.remove(table.name(), this);
            } finally {
                inspecting.unlock();
            }
        }
    }

    public RetypedKeys(ControlPlane control) {
        serving = control.newestServing();
        tracker = control.schema();
        control.schema().beforeEachChange(this::compare);
    }

    /** Carries the pending scans over a reload that changes the vschema. */
    public void inherit(RetypedKeys earlier, Catalog catalog) {
        earlier.suspects.forEach((name, suspect) -> suspect(name, catalog, suspect.retyped));
    }

    /** A new trigger may have misplaced rows or duplicated a unique key before the proxy noticed the trigger. */
    public void suspectTrigger(TableName name, Catalog catalog) {
        suspect(name, catalog, false);
    }

    private void suspect(TableName name, Catalog catalog, boolean retyped) {
        if (catalog.table(name) != null && MisplacedRows.canJudge(StoredTable.of(name, catalog))) {
            suspects.put(name, new Suspect(StoredTable.of(name, catalog), retyped));
        }
    }

    /** Never blocks. */
    public boolean isInDoubt(TableName table) {
        return suspects.containsKey(table);
    }

    public void requireSound(TableName table) {
        Suspect suspect = suspects.get(table);
        if (suspect != null) {
            suspect.requireSound();
        }
    }

    private void compare(Catalog before, Catalog after) {
        suspects.keySet().removeIf(name -> after.table(name) == null);
        after.tables().forEach((name, schema) -> {
            TableSchema earlier = before.table(name);
            if (earlier != null && !earlier.equals(schema)) {
                StoredTable table = StoredTable.of(name, after);
                Suspect pending = suspects.get(name);
                if (MisplacedRows.canJudge(table)
                        && (pending != null || !placesAlike(StoredTable.of(name, before), table))) {
                    suspects.put(name, new Suspect(table, pending == null || pending.retyped));
                }
            }
        });
    }

    private static boolean placesAlike(StoredTable before, StoredTable after) {
        if (!MisplacedRows.canJudge(before)) {
            return false;
        }
        ColumnVindex vindex = after.primaryVindex();
        List<ColumnSchema> old = before.vindexColumns(vindex);
        List<ColumnSchema> now = after.vindexColumns(vindex);
        return IntStream.range(0, old.size())
                .allMatch(
                        index -> isAtLeast(now.get(index).type(), old.get(index).type()));
    }

    /** Widening an integer or a VARCHAR changes no stored value. */
    private static boolean isAtLeast(ColumnType wide, ColumnType narrow) {
        boolean integers = wide.isInteger() && narrow.isInteger();
        boolean strings = wide.dataType().startsWith("var") && wide.dataType().equals(narrow.dataType());
        return wide.equals(narrow)
                || (integers && wide.unsigned() == narrow.unsigned() && wide.precision() >= narrow.precision())
                || (strings
                        && Objects.equals(wide.collation(), narrow.collation())
                        && wide.length() >= narrow.length());
    }

    private @Nullable SqlError inspect(StoredTable table, boolean retyped) {
        ServingMap servers = serving.get();
        MisplacedRows misplaced = new MisplacedRows(servers.topology(), servers.pools());
        for (Shard shard : table.shards()) {
            try {
                long rows = misplaced.count(table, shard, MisplacedRows.ALL);
                if (rows > 0) {
                    return retyped
                            ? ErrorCode.ROWS_MISPLACED.error(table.name(), rows, shard)
                            : ErrorCode.BROKEN_BY_TRIGGER.error(
                                    table.name(), "has %d misplaced rows on shard %s".formatted(rows, shard));
                }
            } catch (SQLException e) {
                throw Jdbc.failure(shard, e);
            }
        }
        return retyped
                ? null
                : KeyCheck.firstBroken(servers.config(), table, TriggerHazards.checkedKeys(table, tracker.current()))
                        .map(finding -> ErrorCode.BROKEN_BY_TRIGGER.error(table.name(), finding.message()))
                        .orElse(null);
    }
}
