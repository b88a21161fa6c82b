package io.shardgate.proxy.execution.write;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.execution.rows.BatchWriter;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.WritePlan;
import io.shardgate.routing.plan.WriteTarget;
import io.shardgate.routing.semantics.binding.StoredTable;
import io.shardgate.routing.semantics.catalog.ForeignKey;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.Shard;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Applies to the real table the changes that a statement made in its working copy. */
final class RowWriter {

    private final WriteContext write;
    private final WriteTarget target;
    private final WritePlan.Written table;
    private final RowFormat format;
    private final RowPlacer placement;
    private final UniqueKeyEnforcer enforcer;

    private interface Sender<T> {
        /** Returns the action that waits for the reply. */
        Runnable send(ShardConnection connection, String quotedTable, List<T> items);
    }

    RowWriter(WriteContext write, WritePlan.Written table, RowFormat format, Numbering numbering) {
        this.write = write;
        this.target = table.target();
        this.table = table;
        this.format = format;
        this.placement = new RowPlacer(write, target);
        this.enforcer = new UniqueKeyEnforcer(write, target, numbering);
    }

    /**
     * Updates the rows that stay on their shard, and deletes those that are gone or move. Call before any {@link #add}.
     */
    void change(List<Difference.Pair> batch) {
        List<Difference.Pair> pairs = Lists.filter(batch, pair -> pair.before() != null);
        List<Change> changes = place(pairs);
        Map<Shard, List<UnaryOperator<String>>> statements = new TreeMap<>(Shard.ORDER);
        for (int index = 0; index < pairs.size(); index++) {
            RowImage before = requireNonNull(pairs.get(index).before());
            RowImage after = pairs.get(index).after();
            Change change = changes.get(index);
            String where = " WHERE " + format.condition(before) + " LIMIT 1";
            if (after != null && !stays(change)) {
                refuseHarmfulMove();
                Shard from = requireNonNull(change.before()).shard();
                Shard to = requireNonNull(change.after()).shard();
                write.context().transactions().moveRow(target.stored().name(), from, to);
            }
            statements
                    .computeIfAbsent(requireNonNull(change.before()).shard(), shard -> new ArrayList<>())
                    .add(
                            after != null && stays(change)
                                    ? name -> "UPDATE " + name + " " + table.partitions() + " SET "
                                            + format.assignments(before, after) + where
                                    : name -> "DELETE FROM " + name + where);
        }
        onEachHolder(statements, (connection, name, own) -> {
            write.send(connection, Lists.map(own, statement -> statement.apply(name)));
            return () -> readAllReplies(connection);
        });
        enforcer.removeKeys(changes);
    }

    /** Inserts the rows that are new or move, and enforces the unique keys of these and of the updated rows. */
    void add(List<Difference.Pair> batch) {
        List<Difference.Pair> pairs = Lists.filter(batch, pair -> pair.after() != null);
        List<Change> changes = place(pairs);
        Map<Shard, List<RowImage>> rows = new TreeMap<>(Shard.ORDER);
        for (int index = 0; index < pairs.size(); index++) {
            if (!stays(changes.get(index))) {
                rows.computeIfAbsent(requireNonNull(changes.get(index).after()).shard(), shard -> new ArrayList<>())
                        .add(requireNonNull(pairs.get(index).after()));
            }
        }
        onEachHolder(rows, (connection, name, own) -> {
            String insert = BatchWriter.insertInto(name + " " + table.partitions(), format.names());
            BatchWriter writer =
                    new BatchWriter(connection, insert, "", write.context().listener()::sent);
            own.forEach(row -> writer.add(format.values(row)));
            writer.send();
            return writer::finish;
        });
        enforcer.addKeys(changes);
    }

    private List<Change> place(List<Difference.Pair> pairs) {
        return placement.place(Lists.map(pairs, pair -> new Change(keys(pair.before()), keys(pair.after()))));
    }

    private @Nullable KeyValues keys(@Nullable RowImage row) {
        if (row == null) {
            return null;
        }
        KeyValues keys = format.keys(row);
        return target.isSharded() ? keys : keys.at(target.stored().shards().getFirst(), null);
    }

    private static boolean stays(Change change) {
        return change.before() != null
                && change.after() != null
                && change.before().shard().equals(change.after().shard());
    }

    /** A move is a DELETE and an INSERT, and the DELETE would cascade where the client's UPDATE would not. */
    private void refuseHarmfulMove() {
        for (ForeignKey key : target.referencedBy()) {
            if (!key.onDelete().isPassive() || !key.onUpdate().isPassive()) {
                throw ErrorCode.UNSUPPORTED.error(
                        "moving a row to another shard while foreign key " + key.name() + " cascades from it");
            }
        }
    }

    /** Sends each shard's items to that shard, or for a reference table to every shard with a copy. */
    private <T> void onEachHolder(Map<Shard, List<T>> items, Sender<T> sender) {
        List<Runnable> replies = new ArrayList<>();
        items.forEach((shard, own) -> {
            for (StoredTable copy : target.copies()) {
                for (Shard holder : target.isSharded() ? List.of(shard) : copy.shards()) {
                    Runnable reply = sender.send(write.forValues(holder), copy.quoted(), own);
                    // Copies are written one at a time, so two writers of a row queue on the first and can't deadlock.
                    if (target.isSharded()) {
                        replies.add(reply);
                    } else {
                        reply.run();
                    }
                }
            }
        });
        replies.forEach(Runnable::run);
    }

    private static void readAllReplies(ShardConnection connection) {
        OkPacket end;
        do {
            end = connection.read().drain();
        } while (end.hasMoreResults());
    }
}
