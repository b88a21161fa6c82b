package io.shardgate.proxy.write;

import io.shardgate.proxy.execution.Execution;
import io.shardgate.proxy.lookup.LookupEntry;
import io.shardgate.proxy.protocol.OkPacket;
import io.shardgate.proxy.protocol.ServerError;
import io.shardgate.proxy.shard.Lease;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.WritePlan;
import io.shardgate.routing.plan.WriteTarget;
import io.shardgate.routing.splice.SqlTemplate;
import io.shardgate.routing.syntax.Locking;
import io.shardgate.vschema.Shard;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * Lets the shards run an UPDATE or DELETE themselves, and learns what it did to the keys by looking before and after.
 */
final class WatchedWrite {
    /** A row that must move may have its parent on the other shard. */
    private static final int NO_PARENT_ROW = 1452;

    private final Writing writing;
    private final Execution execution;
    private final WritePlan.Watched plan;
    private final WriteTarget target;
    private final List<WriteTarget.UniqueKey> primaryKey;
    private final KeyReader reader;

    WatchedWrite(Writing writing, WritePlan.Watched plan) {
        this.writing = writing;
        this.execution = writing.execution();
        this.plan = plan;
        this.target = plan.target();
        this.primaryKey = target.uniqueKeys().stream()
                .filter(key -> key.index().primary())
                .toList();
        this.reader = KeyReader.of(target, primaryKey);
    }

    /** Empty, with nothing changed, when it takes a working copy. */
    Optional<OkPacket> run() {
        return writing.unlessDeclined(() -> {
            List<Shard> shards = writing.targets(plan.write().route());
            List<KeyValues> before = lock(shards);
            OkPacket end = write(shards);
            // Under READ COMMITTED, rows can have come in between.
            if ((plan.deletes() ? end.affectedRows() : ShardWrites.number(end, 0)) != before.size()) {
                throw new Writing.Declined();
            }
            boolean unchanged = !plan.deletes() && ShardWrites.number(end, 1) == 0;
            List<Change> changes = unchanged ? List.of() : changes(before);
            List<Change> placed = new Placement(writing, target).place(changes);
            KeyKeeper keeper = new KeyKeeper(writing, target, new Numbering(execution, target));
            keeper.departed(placed);
            keeper.arrived(placed);
            return end;
        });
    }

    private List<KeyValues> lock(List<Shard> shards) {
        List<KeyValues> rows = new ArrayList<>();
        for (Shard shard : shards) {
            Lease lease = writing.forClient(shard);
            lease.send(
                    execution.request(SqlTemplate.of("SELECT " + reader.selectList() + " FROM", plan.source()), shard));
            lease.readRows().forEach(execution.binary(), cells -> rows.add(reader.read(cells, 0, shard)));
            if (rows.size() > WritePlan.Watched.MOST_ROWS) {
                throw new Writing.Declined();
            }
        }
        return rows;
    }

    private OkPacket write(List<Shard> shards) {
        try {
            return ShardWrites.scatter(writing, plan.write(), shards);
        } catch (ServerError error) {
            throw error.code() == NO_PARENT_ROW ? new Writing.Declined() : error;
        }
    }

    private List<Change> changes(List<KeyValues> before) {
        if (plan.deletes()) {
            return before.stream().map(row -> new Change(row, null)).toList();
        }
        List<Change> changes = new ArrayList<>();
        before.stream()
                .collect(Collectors.groupingBy(KeyValues::shard, LinkedHashMap::new, Collectors.toList()))
                .forEach((shard, rows) -> changes.addAll(lookAgain(shard, rows)));
        return changes;
    }

    private List<Change> lookAgain(Shard shard, List<KeyValues> rows) {
        WriteTarget.UniqueKey key = primaryKey.getFirst();
        KeySearch search = new KeySearch(writing, target, key);
        Lease lease = search.ready(writing.open(shard, Effects.Access.WRITE));
        writing.send(lease, search.query(reader.selectList(), rows, Locking.FOR_UPDATE));
        Map<List<LookupEntry.Cell>, KeyValues> byKey = new HashMap<>();
        Writing.read(lease, cells -> {
            KeyValues row = reader.read(cells, 0, shard);
            byKey.put(row.of(key.columns()), row);
        });
        List<Change> changes = rows.stream()
                .map(row -> new Change(row, byKey.get(row.of(key.columns()))))
                .toList();
        if (changes.stream().anyMatch(change -> change.touches(target.placingColumns()))) {
            throw new Writing.Declined();
        }
        return changes;
    }
}
