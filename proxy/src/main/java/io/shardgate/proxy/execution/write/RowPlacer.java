package io.shardgate.proxy.execution.write;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.execution.rows.KeyLiteral;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.WriteTarget;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.ColumnVindex;
import io.shardgate.vschema.key.KeyMapper;
import io.shardgate.vschema.key.UnplaceableValueException;
import io.shardgate.vschema.key.Value;
import io.shardgate.vschema.range.KeyspaceId;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;

/** Finds the keyspace ids of changed rows, and the shards of those that are new or move. */
final class RowPlacer {
    private final WriteContext write;
    private final WriteTarget target;
    private final List<ColumnSchema> columns;

    RowPlacer(WriteContext write, WriteTarget target) {
        this.write = write;
        this.target = target;
        this.columns = target.shardingColumns();
    }

    static KeyspaceId place(KeyMapper mapper, List<Value> stored) {
        try {
            return mapper.placeStored(stored);
        } catch (UnplaceableValueException e) {
            throw ErrorCode.UNPLACEABLE_ROW.error(String.valueOf(e.getMessage()));
        }
    }

    List<Change> place(List<Change> changes) {
        if (!target.isSharded()) {
            return changes;
        }
        List<KeyValues> asked = Lists.flatMap(
                changes,
                change -> Stream.concat(
                        Stream.ofNullable(needsOldId(change) ? change.before() : null),
                        Stream.ofNullable(isPlacedAnew(change) ? change.after() : null)));
        Iterator<KeyspaceId> ids = keyspaceIds(asked).iterator();
        List<Change> placed = new ArrayList<>();
        for (Change change : changes) {
            KeyValues before = change.before();
            KeyValues after = change.after();
            if (before != null && needsOldId(change)) {
                before = before.at(before.shard(), ids.next());
            }
            if (after != null && before != null && !isPlacedAnew(change)) {
                after = after.at(before.shard(), before.keyspaceId());
            } else if (after != null) {
                KeyspaceId id = ids.next();
                after = after.at(target.stored().shardOf(id), id);
            }
            placed.add(new Change(before, after));
        }
        return placed;
    }

    private boolean needsOldId(Change change) {
        return change.after() == null
                ? !target.ownedLookups().isEmpty()
                : target.vindexes().size() > 1;
    }

    private boolean isPlacedAnew(Change change) {
        return change.after() != null && change.touches(columns);
    }

    private List<KeyspaceId> keyspaceIds(List<KeyValues> rows) {
        KeyMapper mapper = target.placement();
        if (mapper != null || rows.isEmpty()) {
            return Lists.map(rows, row -> place(requireNonNull(mapper), row.values(columns)));
        }
        ColumnVindex lookup = target.vindexes().getFirst();
        List<List<KeyLiteral>> keys = Lists.map(rows, row -> row.of(columns));
        return Lists.map(
                write.context().lookups().keyspaceIds(target.stored(), lookup, keys),
                id -> id.orElseThrow(() -> ErrorCode.NO_KEYSPACE_ID.error("a value of "
                        + String.join(", ", lookup.columns()) + " that lookup vindex '" + lookup.name() + "' lacks")));
    }
}
