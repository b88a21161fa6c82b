package io.shardgate.routing.plan;

import io.shardgate.routing.plan.route.VindexKey;
import io.shardgate.routing.semantics.binding.StoredTable;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.semantics.catalog.ForeignKey;
import io.shardgate.routing.semantics.catalog.IndexSchema;
import io.shardgate.routing.semantics.catalog.TableSchema;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.ColumnVindex;
import io.shardgate.vschema.LookupVindex;
import io.shardgate.vschema.Table;
import io.shardgate.vschema.key.KeyMapper;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a write must know of a table: where its rows go, and which keys, lookups and copies to keep consistent.
 *
 * @param copies the table itself, or a reference table's source and then its copies in other keyspaces
 * @param placement maps the primary vindex, if that is a functional vindex
 * @param secondary the functional vindexes besides the primary
 * @param id the auto-increment column whose values the proxy generates
 * @param cascading the columns whose change a foreign key would cascade into another table's {@link #keyColumns}
 */
public record WriteTarget(
        List<StoredTable> copies,
        @Nullable KeyMapper placement,
        List<VindexKey> secondary,
        List<UniqueKey> uniqueKeys,
        @Nullable ColumnSchema id,
        List<ForeignKey> referencedBy,
        List<ColumnSchema> cascading) {

    /** What keeps a unique key unique across shards. */
    public enum Guard {
        /** Equal values are always on the same shard, whose own index enforces the key. */
        SHARD,
        APPLICATION,
        /** A unique lookup vindex. Until its backfill is complete, the other shards are searched as for PROBE. */
        LOOKUP,
        PROBE
    }

    /** A unique key. {@code columns} are its columns, and those that its expressions use. */
    public record UniqueKey(IndexSchema index, List<ColumnSchema> columns, Guard guard) {
        public boolean isChecked() {
            return guard == Guard.LOOKUP || guard == Guard.PROBE;
        }

        public boolean isFunctional() {
            return index.parts().stream().anyMatch(part -> part.column() == null);
        }

        /** Whether the key contains the whole column, not just a prefix or an expression of it. */
        public boolean holdsWhole(ColumnSchema column) {
            return index.covers(List.of(column.name()));
        }
    }

    public StoredTable stored() {
        return copies.getFirst();
    }

    public TableSchema schema() {
        return stored().schema();
    }

    public boolean isSharded() {
        return stored().table().kind() == Table.Kind.SHARDED;
    }

    /** Whether each row is stored more than once. */
    public boolean isReplicated() {
        return copies.size() > 1 || (!isSharded() && stored().shards().size() > 1);
    }

    public List<ColumnVindex> vindexes() {
        return stored().table().columnVindexes();
    }

    public List<ColumnVindex> ownedLookups() {
        return Lists.filter(vindexes(), ColumnVindex::owned);
    }

    /** The secondary lookup vindexes that this table doesn't own: another table or the application writes them. */
    public List<ColumnVindex> unownedLookups() {
        return Lists.filter(
                vindexes(), vindex -> vindex.vindex() instanceof LookupVindex && !vindex.owned() && !vindex.primary());
    }

    public List<UniqueKey> checkedKeys() {
        return Lists.filter(uniqueKeys, UniqueKey::isChecked);
    }

    /** Whether inserting a row needs work beyond its own shard: secondary vindexes or cross-shard unique keys. */
    public boolean needsUpkeep() {
        return vindexes().size() > 1 || !checkedKeys().isEmpty();
    }

    public List<ColumnSchema> shardingColumns() {
        return isSharded() ? stored().vindexColumns(stored().primaryVindex()) : List.of();
    }

    /** The primary key of a lookup's owner. A backfill scans by it, so a row that changes it needs its entries anew. */
    public List<ColumnSchema> backfillColumns() {
        return uniqueKeys.stream()
                .filter(key -> key.index().primary() && !ownedLookups().isEmpty())
                .flatMap(key -> key.columns().stream())
                .toList();
    }

    /** The columns whose change needs work by the proxy, so that a shard can't simply update them. */
    public List<ColumnSchema> guardedColumns() {
        return Stream.of(keyColumns(), backfillColumns(), cascading)
                .flatMap(List::stream)
                .distinct()
                .toList();
    }

    /** The columns whose values the proxy must know for a new row: vindex columns, checked unique keys and the id. */
    public List<ColumnSchema> keyColumns() {
        return Stream.of(
                        vindexes().stream().flatMap(vindex -> stored().vindexColumns(vindex).stream()),
                        checkedKeys().stream().flatMap(key -> key.columns().stream()),
                        Stream.ofNullable(id))
                .flatMap(Function.identity())
                .distinct()
                .toList();
    }

    /** The working copy has the table's own name, in the proxy's database, so MySQL's messages name the table. */
    public static String workingName(String table) {
        return "`_shardgate`." + SqlTemplate.quote(table);
    }
}
