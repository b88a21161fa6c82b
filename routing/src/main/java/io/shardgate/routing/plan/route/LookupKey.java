package io.shardgate.routing.plan.route;

import static java.util.Objects.requireNonNull;

import io.shardgate.routing.semantics.binding.StoredTable;
import io.shardgate.routing.semantics.catalog.Catalog;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.semantics.catalog.IndexSchema;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.ColumnVindex;
import io.shardgate.vschema.LookupVindex;
import io.shardgate.vschema.key.ColumnType;
import io.shardgate.vschema.key.KeyMapper;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A lookup vindex on a table's columns, with {@code backing}, the lookup table that stores it.
 *
 * @param table the vindex's owner, or another table that uses the vindex
 */
public record LookupKey(StoredTable table, ColumnVindex vindex, LookupVindex lookup, StoredTable backing) {
    /** Throws MySQL's error when the lookup table doesn't exist. */
    public static LookupKey of(StoredTable table, ColumnVindex vindex, Catalog catalog) {
        LookupVindex lookup = (LookupVindex) vindex.vindex();
        return new LookupKey(table, vindex, lookup, StoredTable.of(lookup.table(), catalog));
    }

    /** The table's lookup vindexes that can route queries once their backfill is complete. */
    public static List<LookupKey> routing(StoredTable table, Catalog catalog) {
        return table.table().columnVindexes().stream()
                .filter(vindex ->
                        vindex.vindex() instanceof LookupVindex lookup && catalog.table(lookup.table()) != null)
                .map(vindex -> of(table, vindex, catalog))
                .filter(key -> key.obstacle().isEmpty())
                .toList();
    }

    /** The lookup vindex that, once backfilled, keeps a unique key unique across shards. */
    public static Optional<LookupKey> enforcing(StoredTable table, IndexSchema index, Catalog catalog) {
        return Lists.find(routing(table, catalog), key -> key.enforces(index));
    }

    private boolean enforces(IndexSchema index) {
        return vindex.owned()
                && !hashed()
                && index.covers(vindex.columns())
                && IntStream.range(0, lookup.from().size()).allMatch(this::storesAlike)
                && backing.schema().indexes().stream()
                        .anyMatch(own -> own.isWithin(lookup.from()) && backing.shardsEnforce(own));
    }

    public boolean hashed() {
        return lookup.storage() == LookupVindex.Storage.NUMBER_BY_HASHED_TEXT;
    }

    /** Why the lookup can't route, even after its backfill. */
    public Optional<String> obstacle() {
        if (lookup.has(LookupVindex.Flag.WRITE_ONLY)) {
            return Optional.of("it is write_only");
        }
        if (vindex.columns().stream().anyMatch(column -> table.schema().column(column) == null)
                || Stream.concat(lookup.from().stream(), Stream.of(lookup.to()))
                        .anyMatch(column -> backing.schema().column(column) == null)) {
            return Optional.of("a column that it names is missing");
        }
        if (lookup.has(LookupVindex.Flag.IGNORE_NULLS)
                && columns().stream().skip(1).anyMatch(ColumnSchema::nullable)) {
            return Optional.of("ignore_nulls leaves out rows with NULL in a later column");
        }
        boolean exact = hashed() ? hasher(0).keepsEqualValuesTogether() && holdsHashes(fromType(0)) : storesAlike(0);
        String from = lookup.from().getFirst();
        String column = vindex.columns().getFirst();
        return exact
                ? Optional.empty()
                : Optional.of(
                        "%s.%s does not compare as %s.%s does".formatted(backing.name(), from, table.name(), column));
    }

    public List<ColumnSchema> columns() {
        return table.vindexColumns(vindex);
    }

    /** Maps a column's text to the keyspace id whose first bytes a hashed lookup stores. */
    public KeyMapper hasher(int position) {
        ColumnSchema column = columns().get(position);
        return KeyMapper.of(
                new ColumnVindex(LookupVindex.TEXT_HASH, List.of(column.name()), false, false), List.of(column.type()));
    }

    private static boolean holdsHashes(ColumnType type) {
        return type.dataType().equals("bigint") && type.unsigned();
    }

    private ColumnType fromType(int position) {
        return requireNonNull(backing.schema().column(lookup.from().get(position)))
                .type();
    }

    /** Whether the lookup's column compares as the table's does. Sizes may differ: an oversize value is refused. */
    private boolean storesAlike(int position) {
        ColumnType own = columns().get(position).type();
        ColumnType stored = fromType(position);
        return switch (own.dataType()) {
            case "tinyint", "smallint", "mediumint", "int", "bigint" -> stored.isInteger();
            case "char", "varchar", "tinytext", "text", "mediumtext", "longtext" ->
                own.dataType().equals(stored.dataType()) && Objects.equals(own.collation(), stored.collation());
            case "binary", "varbinary", "tinyblob", "blob", "mediumblob", "longblob" ->
                stored.dataType().equals("varbinary") || own.definition().equals(stored.definition());
            case "decimal", "date", "datetime" -> own.definition().equals(stored.definition());
            default -> false;
        };
    }

    @Override
    public String toString() {
        return "vindex %s on %s(%s), looked up in %s"
                .formatted(vindex.name(), table.name().name(), vindex.columns().getFirst(), backing.name());
    }
}
