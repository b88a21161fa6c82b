package io.shardgate.proxy.control.placement;

import io.shardgate.proxy.config.Topology;
import io.shardgate.proxy.control.ControlPlane;
import io.shardgate.proxy.control.Jdbc;
import io.shardgate.routing.binding.StoredTable;
import io.shardgate.routing.catalog.Catalog;
import io.shardgate.routing.catalog.ColumnSchema;
import io.shardgate.routing.catalog.TableSchema;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.vschema.ColumnVindex;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.TableName;
import io.shardgate.vschema.key.ColumnType;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A vindex column that gets another type straight on the shards may map its old values to other shards. Its table is
 * then read through before any statement is routed by the new type.
 */
public final class RetypedKeys {
    private static final Duration RETRY_AFTER = Duration.ofSeconds(10);

    private final MisplacedRows misplaced;
    private final Map<TableName, Suspect> suspects = new ConcurrentHashMap<>();

    /** Compared by identity, so that a verdict on one change doesn't clear the next. */
    private final class Suspect {
        private final StoredTable table;
        private final ReentrantLock inspecting = new ReentrantLock();
        private @Nullable SqlError verdict;
        private long judgedAt;
        private boolean cleared;

        Suspect(StoredTable table) {
            this.table = table;
        }

        void requireSound() {
            inspecting.lock();
            try {
                if (!cleared && (verdict == null || System.nanoTime() - judgedAt > RETRY_AFTER.toNanos())) {
                    verdict = inspect(table);
                    judgedAt = System.nanoTime();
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

    public RetypedKeys(Topology topology, ControlPlane control) {
        misplaced = new MisplacedRows(topology, control.pools());
        control.schema().beforeEachChange(this::compare);
    }

    /** Takes over the doubts of the topology that this one replaces. */
    public void inherit(RetypedKeys earlier, Catalog catalog) {
        earlier.suspects.keySet().stream()
                .filter(name -> catalog.table(name) != null)
                .map(name -> StoredTable.of(name, catalog))
                .filter(MisplacedRows::canJudge)
                .forEach(table -> suspects.put(table.name(), new Suspect(table)));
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
                if (MisplacedRows.canJudge(table)
                        && (isInDoubt(name) || !placesAlike(StoredTable.of(name, before), table))) {
                    suspects.put(name, new Suspect(table));
                }
            }
        });
    }

    private static boolean placesAlike(StoredTable before, StoredTable after) {
        if (!MisplacedRows.canJudge(before)) {
            return false;
        }
        ColumnVindex vindex = after.table().primaryVindex();
        List<ColumnSchema> old = before.vindexColumns(vindex);
        List<ColumnSchema> now = after.vindexColumns(vindex);
        return IntStream.range(0, old.size())
                .allMatch(
                        index -> isAtLeast(now.get(index).type(), old.get(index).type()));
    }

    /** A larger integer or a longer string keeps every value as it is. */
    private static boolean isAtLeast(ColumnType wide, ColumnType narrow) {
        boolean integers = wide.isInteger() && narrow.isInteger();
        boolean strings = wide.dataType().startsWith("var") && wide.dataType().equals(narrow.dataType());
        return wide.equals(narrow)
                || (integers && wide.unsigned() == narrow.unsigned() && wide.precision() >= narrow.precision())
                || (strings
                        && Objects.equals(wide.collation(), narrow.collation())
                        && wide.length() >= narrow.length());
    }

    private @Nullable SqlError inspect(StoredTable table) {
        for (Shard shard : table.shards()) {
            try {
                long rows = misplaced.count(table, shard);
                if (rows > 0) {
                    return ErrorCode.ROWS_MISPLACED.error(table.name(), rows, shard);
                }
            } catch (SQLException e) {
                throw ErrorCode.SHARD_UNAVAILABLE.error(shard, Jdbc.reason(e));
            }
        }
        return null;
    }
}
