package io.shardgate.routing.planner;

import io.shardgate.routing.analysis.BoundStatement;
import io.shardgate.routing.analysis.Colocation;
import io.shardgate.routing.analysis.Partition;
import io.shardgate.routing.binding.BaseTable;
import io.shardgate.routing.binding.Block;
import io.shardgate.routing.binding.Functions;
import io.shardgate.routing.binding.StoredTable;
import io.shardgate.routing.catalog.ColumnSchema;
import io.shardgate.routing.catalog.IndexSchema;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.Holes;
import io.shardgate.routing.plan.SpreadPlan;
import io.shardgate.routing.route.ByInsertedRows;
import io.shardgate.routing.splice.Splice;
import io.shardgate.routing.syntax.Dml;
import io.shardgate.vschema.ColumnVindex;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** Plans writes of which each shard can do its own part, and refuses the rest. */
final class WritePlanner {
    private WritePlanner() {}

    /** Why a write can't go to one shard as it is, even where its own rows are all there. */
    static Optional<String> obstacleToOneShard(BoundStatement statement) {
        for (BaseTable table : statement.writtenTables()) {
            List<StoredTable> copies = table.stored().withCopies(statement.catalog());
            if (copies.size() > 1
                    || (table.isReference() && table.keyspace().shards().size() > 1)) {
                return Optional.of("every copy of reference table " + table + " is written");
            }
            if (table.isSharded()) {
                refuseWhatShardsCannotCheck(statement, table);
            }
        }
        return Optional.empty();
    }

    private static void refuseWhatShardsCannotCheck(BoundStatement statement, BaseTable table) {
        List<Dml.Assignment> assignments = switch (statement.dml()) {
            case Dml.Update update -> update.assignments();
            case Dml.Insert insert -> insert.onDuplicate();
            default -> List.of();
        };
        Set<String> assigned = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        assignments.forEach(assignment -> assigned.add(assignment.column().name()));
        boolean inserts = statement.dml() instanceof Dml.Insert;
        for (ColumnVindex vindex : table.table().columnVindexes()) {
            if (vindex.columns().stream().anyMatch(assigned::contains)) {
                throw ErrorCode.UNSUPPORTED.error("changing a vindex column");
            }
            if (!vindex.primary() && (inserts || (vindex.owned() && statement.dml() instanceof Dml.Delete))) {
                throw ErrorCode.UNSUPPORTED.error("writing a table with a lookup or secondary vindex");
            }
        }
        boolean generatesIds = table.table().autoIncrement() != null
                || table.schema().columns().stream().anyMatch(ColumnSchema::autoIncrement);
        if (inserts && generatesIds) {
            throw ErrorCode.UNSUPPORTED.error("AUTO_INCREMENT on a sharded table");
        }
        ColumnVindex primary = table.table().primaryVindex();
        for (IndexSchema index : table.schema().indexes()) {
            Set<String> parts = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
            index.parts().forEach(part -> parts.add(part.prefixLength() == 0 ? String.valueOf(part.column()) : ""));
            boolean local = parts.containsAll(primary.columns())
                    && table.stored().mapper(primary).keepsEqualValuesTogether();
            if (index.unique() && !local && (inserts || parts.stream().anyMatch(assigned::contains))) {
                throw ErrorCode.UNSUPPORTED.error("a unique key that spans shards");
            }
        }
    }

    static SpreadPlan plan(BoundStatement statement) {
        if (statement.effects().leavesState()) {
            throw ErrorCode.UNSUPPORTED.error("assigning variables in a write across shards");
        }
        List<BaseTable> written = statement.writtenTables();
        if (written.stream().anyMatch(table -> !table.isSharded())) {
            return replicated(statement, written);
        }
        return statement.dml() instanceof Dml.Insert insert ? insert(statement, insert) : change(statement, written);
    }

    private static SpreadPlan replicated(BoundStatement statement, List<BaseTable> written) {
        BaseTable target = written.getFirst();
        List<StoredTable> copies = target.stored().withCopies(statement.catalog());
        boolean alone = statement.bindings().tables().stream()
                .allMatch(table -> table.stored().name().equals(target.stored().name())
                        || (copies.size() == 1 && Colocation.isReplicated(table, target.keyspace())));
        if (!alone || !(target.isReference() || copies.size() > 1)) {
            throw ErrorCode.UNSUPPORTED.error("a write that reads across shards");
        }
        boolean generates = statement.dml() instanceof Dml.Insert
                && target.schema().columns().stream().anyMatch(ColumnSchema::autoIncrement);
        if (generates || statement.bindings().nodes().anyMatch(Functions::isVolatile)) {
            throw ErrorCode.UNSUPPORTED.error("generated values in a reference table");
        }
        List<SpreadPlan.ReplicatedWrite.Copy> writes = new ArrayList<>();
        for (StoredTable copy : copies) {
            Splice splice = statement.shardText();
            statement.bindings().tables().stream()
                    .filter(table ->
                            table.stored().name().equals(target.stored().name()))
                    .forEach(table -> statement.rename(table, copy, splice));
            writes.add(new SpreadPlan.ReplicatedWrite.Copy(copy.shards(), splice.statement()));
        }
        return new SpreadPlan.ReplicatedWrite(writes);
    }

    private static SpreadPlan insert(BoundStatement statement, Dml.Insert insert) {
        if (statement.bindings().tables().stream().skip(1).anyMatch(table -> !table.isReference())) {
            throw ErrorCode.UNSUPPORTED.error("a write that reads across shards");
        }
        if (!(InsertRoutes.of(statement, insert) instanceof ByInsertedRows route) || route.rows() == null) {
            throw ErrorCode.UNSUPPORTED.error("an expression, default or query as an INSERT's sharding key");
        }
        Splice splice = statement.shardText();
        splice.replace(route.rows(), new Holes.ShardRows(route));
        return new SpreadPlan.ScatterWrite(route, splice.statement());
    }

    private static SpreadPlan change(BoundStatement statement, List<BaseTable> written) {
        Block block = statement.bindings().root().arms().getFirst();
        if (block.limit() != null) {
            throw ErrorCode.UNSUPPORTED.error("UPDATE or DELETE with LIMIT across shards");
        }
        Partition partition = statement.colocation().joinedRows(block).orElseGet(reason -> {
            throw ErrorCode.UNSUPPORTED.error("a write with " + reason);
        });
        Splice splice = statement.shardText();
        ScatterPlanner.splitLists(partition.route(), splice);
        return new SpreadPlan.ScatterWrite(partition.route(), splice.statement());
    }
}
