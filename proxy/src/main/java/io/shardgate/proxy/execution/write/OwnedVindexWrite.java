package io.shardgate.proxy.execution.write;

import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.execution.rows.KeyLiteral;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.mysql.protocol.ServerError;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.WritePlan;
import io.shardgate.routing.plan.WriteTarget;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.syntax.Locking;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.Shard;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Lets the shards run an UPDATE or DELETE themselves, and reads the rows' keys before and after it, to maintain lookups
 * and unique keys.
 */
final class OwnedVindexWrite {
    /** A foreign key error may only mean that the row must move to the shard of its new parent. */
    private static final int NO_PARENT_ROW = 1452;

    private final WriteContext write;
    private final StatementContext context;
    private final WritePlan.OwnedVindex plan;
    private final WriteTarget target;
    private final List<WriteTarget.UniqueKey> primaryKey;
    private final KeyReader reader;

    OwnedVindexWrite(WriteContext write, WritePlan.OwnedVindex plan) {
        this.write = write;
        this.context = write.context();
        this.plan = plan;
        this.target = plan.target();
        this.primaryKey = Lists.filter(target.uniqueKeys(), key -> key.index().primary());
        this.reader = KeyReader.of(target, primaryKey);
    }

    /** Empty, with nothing changed, if the statement needs a working copy after all. */
    Optional<OkPacket> run() {
        return write.unlessDeclined(() -> {
            List<Shard> shards = write.targets(plan.write().route());
            List<KeyValues> before = lock(shards);
            OkPacket end = write(shards);
            // Under READ COMMITTED, matching rows may have been inserted since the locking read.
            if ((plan.deletes() ? end.affectedRows() : ShardWrites.number(end, 0)) != before.size()) {
                throw new WriteContext.Declined();
            }
            boolean unchanged = !plan.deletes() && ShardWrites.number(end, 1) == 0;
            List<Change> changes = unchanged ? List.of() : changes(before);
            List<Change> placed = new RowPlacer(write, target).place(changes);
            UniqueKeyEnforcer enforcer = new UniqueKeyEnforcer(write, target, new Numbering(context, target));
            enforcer.removeKeys(placed);
            enforcer.addKeys(placed);
            return end;
        });
    }

    private List<KeyValues> lock(List<Shard> shards) {
        List<KeyValues> rows = new ArrayList<>();
        for (Shard shard : shards) {
            ShardConnection connection = write.forClient(shard);
            context.send(connection, SqlTemplate.of("SELECT " + reader.selectList() + " FROM", plan.source()));
            connection.readRows().forEach(context.binary(), cells -> rows.add(reader.read(cells, 0, shard)));
            if (rows.size() > WritePlan.OwnedVindex.MOST_ROWS) {
                throw new WriteContext.Declined();
            }
        }
        return rows;
    }

    private OkPacket write(List<Shard> shards) {
        try {
            return ShardWrites.scatter(write, plan.write(), shards);
        } catch (ServerError error) {
            throw error.code() == NO_PARENT_ROW ? new WriteContext.Declined() : error;
        }
    }

    private List<Change> changes(List<KeyValues> before) {
        if (plan.deletes()) {
            return Lists.map(before, row -> new Change(row, null));
        }
        List<Change> changes = new ArrayList<>();
        Lists.groupBy(before, KeyValues::shard).forEach((shard, rows) -> changes.addAll(readAfterUpdate(shard, rows)));
        return changes;
    }

    private List<Change> readAfterUpdate(Shard shard, List<KeyValues> rows) {
        WriteTarget.UniqueKey key = primaryKey.getFirst();
        KeySearch search = new KeySearch(write, target, key);
        ShardConnection connection = search.withSettingsForKey(context.open(shard, Effects.Access.WRITE));
        write.send(connection, search.query(reader.selectList(), rows, Locking.FOR_UPDATE));
        Map<List<KeyLiteral>, KeyValues> byKey = new HashMap<>();
        connection.readRows().forEach(false, cells -> {
            KeyValues row = reader.read(cells, 0, shard);
            byKey.put(row.of(key.columns()), row);
        });
        List<Change> changes = Lists.map(rows, row -> new Change(row, byKey.get(row.of(key.columns()))));
        if (changes.stream().anyMatch(change -> change.touches(target.shardingColumns()))) {
            throw new WriteContext.Declined();
        }
        return changes;
    }
}
