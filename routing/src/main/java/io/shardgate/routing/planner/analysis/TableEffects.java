package io.shardgate.routing.planner.analysis;

import io.shardgate.routing.plan.TableSet;
import io.shardgate.routing.semantics.binding.StoredTable;
import io.shardgate.routing.semantics.catalog.Catalog;
import io.shardgate.vschema.ColumnVindex;
import io.shardgate.vschema.LookupVindex;
import io.shardgate.vschema.TableName;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Finds the stored tables whose commits a statement can see, and those that it can change. Both may be too many. */
public final class TableEffects {
    private TableEffects() {}

    /** A read may be routed by any of the table's lookup vindexes. */
    static TableSet ofRead(StoredTable table, Catalog catalog) {
        if (catalog.temporary().contains(table.name())) {
            return TableSet.NONE;
        }
        return table.schema().isView() ? TableSet.ALL : withLookups(table, vindex -> true);
    }

    public static TableSet ofWrite(StoredTable table, Catalog catalog) {
        if (catalog.temporary().contains(table.name())) {
            return TableSet.NONE;
        }
        TableSet written = TableSet.NONE;
        Deque<StoredTable> reached = new ArrayDeque<>(table.withCopies(catalog));
        for (StoredTable next; (next = reached.poll()) != null; ) {
            if (next.schema().isView() || next.schema().hasTriggers()) {
                return TableSet.ALL;
            }
            if (!written.names().contains(next.name())) {
                written = written.plus(withLookups(next, ColumnVindex::owned));
                cascadesOf(next.name(), catalog).forEach(reached::add);
            }
        }
        return written;
    }

    private static Stream<StoredTable> cascadesOf(TableName parent, Catalog catalog) {
        return catalog.tables().values().stream()
                .filter(child -> child.foreignKeys().stream()
                        .anyMatch(key -> key.parent().equals(parent)
                                && !(key.onDelete().isPassive()
                                        && key.onUpdate().isPassive())))
                .map(child -> StoredTable.of(child.name(), catalog));
    }

    private static TableSet withLookups(StoredTable table, Predicate<ColumnVindex> wanted) {
        Stream<TableName> lookups = table.table().columnVindexes().stream()
                .filter(wanted)
                .flatMap(used ->
                        used.vindex() instanceof LookupVindex lookup ? Stream.of(lookup.table()) : Stream.empty());
        return new TableSet(Stream.concat(Stream.of(table.name()), lookups).collect(Collectors.toSet()), false);
    }
}
