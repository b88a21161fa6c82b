package io.shardgate.routing.planner.write;

import static java.util.Objects.requireNonNull;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.WriteTarget;
import io.shardgate.routing.plan.route.LookupKey;
import io.shardgate.routing.plan.route.VindexKey;
import io.shardgate.routing.semantics.binding.StoredTable;
import io.shardgate.routing.semantics.catalog.Catalog;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.semantics.catalog.ForeignKey;
import io.shardgate.routing.semantics.catalog.IndexSchema;
import io.shardgate.routing.semantics.catalog.TableSchema;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.vschema.Table;
import io.shardgate.vschema.key.KeyMapper;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Builds a table's {@link WriteTarget} from the catalog: its vindexes, unique keys and foreign keys. */
final class WriteTargets {

    private WriteTargets() {}

    static WriteTarget of(StoredTable table, Catalog session) {
        // A temporary table has none of the vindexes, copies and foreign keys of the table that it hides.
        if (session.temporary().contains(table.name())) {
            return of(List.of(table), List.of(), List.of(), session);
        }
        Catalog catalog = session.withoutTemporary();
        List<StoredTable> copies = table.withCopies(catalog);
        List<ForeignKey> referencedBy = new ArrayList<>();
        List<ColumnSchema> cascading = new ArrayList<>();
        for (TableSchema child : catalog.tables().values()) {
            for (ForeignKey key : child.foreignKeys()) {
                if (copies.stream().anyMatch(copy -> copy.name().equals(key.parent()))) {
                    referencedBy.add(key);
                    cascaded(key, child, catalog)
                            .forEach(name -> cascading.add(
                                    requireNonNull(copies.getFirst().schema().column(name))));
                }
            }
        }
        return of(copies, referencedBy, cascading, catalog);
    }

    /** The parent's columns whose change would cascade into {@link WriteTarget#keyColumns} of a sharded child. */
    private static Stream<String> cascaded(ForeignKey key, TableSchema child, Catalog catalog) {
        StoredTable stored = StoredTable.of(child.name(), catalog);
        if (key.onUpdate().isPassive() || stored.table().kind() != Table.Kind.SHARDED) {
            return Stream.empty();
        }
        List<ColumnSchema> keys =
                of(List.of(stored), List.of(), List.of(), catalog).keyColumns();
        return IntStream.range(0, key.columns().size())
                .filter(index -> keys.contains(child.column(key.columns().get(index))))
                .mapToObj(key.parentColumns()::get);
    }

    private static WriteTarget of(
            List<StoredTable> copies, List<ForeignKey> referencedBy, List<ColumnSchema> cascading, Catalog catalog) {
        StoredTable stored = copies.getFirst();
        List<VindexKey> functional = VindexKey.functional(stored, stored.name().name());
        KeyMapper placement = functional.stream()
                .filter(key -> key.vindex().primary())
                .map(VindexKey::mapper)
                .findFirst()
                .orElse(null);
        return new WriteTarget(
                copies,
                placement,
                functional.stream().filter(key -> !key.vindex().primary()).toList(),
                stored.schema().indexes().stream()
                        .filter(IndexSchema::unique)
                        .map(index -> new WriteTarget.UniqueKey(
                                index, columnsOf(index, stored.schema()), guard(index, stored, placement, catalog)))
                        .toList(),
                stored.generatedIdColumn().orElse(null),
                List.copyOf(referencedBy),
                List.copyOf(cascading));
    }

    /** The assigned columns, and those that change with them: ON UPDATE CURRENT_TIMESTAMP and generated columns. */
    static Set<ColumnSchema> affectedBy(Collection<ColumnSchema> assigned, TableSchema schema) {
        Set<ColumnSchema> affected = new HashSet<>(assigned);
        if (!assigned.isEmpty()) {
            schema.columns().stream().filter(ColumnSchema::onUpdateNow).forEach(affected::add);
        }
        // One pass is enough, as a generated column can refer only to earlier generated columns.
        for (ColumnSchema column : schema.columns()) {
            ColumnSchema.Generated generated = column.generated();
            if (generated != null && namedIn(generated.expression(), schema).anyMatch(affected::contains)) {
                affected.add(column);
            }
        }
        return affected;
    }

    static void refuseUncheckableKeys(WriteTarget target) {
        for (WriteTarget.UniqueKey key : target.checkedKeys()) {
            if (key.index().isMultiValued()) {
                throw ErrorCode.UNSUPPORTED.error("multi-valued unique key "
                        + key.index().name() + " across shards, unless in guaranteed_unique");
            }
        }
    }

    private static WriteTarget.Guard guard(
            IndexSchema index, StoredTable stored, @Nullable KeyMapper placement, Catalog catalog) {
        Table table = stored.table();
        // A primary vindex that is a lookup is unique, so it also puts equal values on one shard.
        if (stored.shardsEnforce(index)
                || (placement == null && index.covers(table.primaryVindex().columns()))) {
            return WriteTarget.Guard.SHARD;
        }
        if (table.guaranteedUnique().stream().anyMatch(index.name()::equalsIgnoreCase)) {
            return WriteTarget.Guard.APPLICATION;
        }
        return LookupKey.enforcing(stored, index, catalog).isPresent()
                ? WriteTarget.Guard.LOOKUP
                : WriteTarget.Guard.PROBE;
    }

    private static List<ColumnSchema> columnsOf(IndexSchema index, TableSchema schema) {
        return index.parts().stream()
                .flatMap(part -> part.column() != null
                        ? Stream.of(requireNonNull(schema.column(part.column())))
                        : namedIn(requireNonNull(part.expression()), schema))
                .distinct()
                .toList();
    }

    /** The columns in a stored expression. A text search finds them, because MySQL quotes every column name. */
    private static Stream<ColumnSchema> namedIn(String expression, TableSchema schema) {
        String lowerCase = expression.toLowerCase(Locale.ROOT);
        return schema.columns().stream()
                .filter(column ->
                        lowerCase.contains(SqlTemplate.quote(column.name()).toLowerCase(Locale.ROOT)));
    }
}
