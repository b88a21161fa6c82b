package io.shardgate.routing.semantics.binding;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.semantics.catalog.Catalog;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.semantics.catalog.IndexSchema;
import io.shardgate.routing.semantics.catalog.TableSchema;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.syntax.QualifiedName;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.ColumnVindex;
import io.shardgate.vschema.FunctionalVindex;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.KeyspaceLookup;
import io.shardgate.vschema.Resolution;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.Table;
import io.shardgate.vschema.TableName;
import io.shardgate.vschema.VSchema;
import io.shardgate.vschema.key.KeyMapper;
import io.shardgate.vschema.range.KeyspaceId;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A table that exists: where the vschema puts it, and how the shards define it.
 *
 * @param sharesIds whether it has an AUTO_INCREMENT column, and copies in other keyspaces that need the same ids
 */
public record StoredTable(Keyspace keyspace, Table table, TableSchema schema, boolean sharesIds) {
    private static final Set<String> SYSTEM_SCHEMAS =
            Set.of("information_schema", "performance_schema", "mysql", "sys");

    public StoredTable(Keyspace keyspace, Table table, TableSchema schema) {
        this(keyspace, table, schema, false);
    }

    private static StoredTable in(Catalog catalog, Keyspace keyspace, Table table, TableSchema schema) {
        Stream<Table> listed = catalog.vschema().whole().tables();
        boolean sharesIds = schema.columns().stream().anyMatch(ColumnSchema::autoIncrement)
                && !catalog.temporary().contains(table.name())
                && listed.anyMatch(copy -> table.name().equals(copy.source()));
        return new StoredTable(keyspace, table, schema, sharesIds);
    }

    public static StoredTable resolve(QualifiedName name, Catalog catalog, @Nullable String sessionKeyspace) {
        Resolution.Found found = locate(name, catalog, sessionKeyspace);
        TableSchema schema = catalog.table(found.table().name());
        if (schema == null) {
            throw new MissingTable(found.table().name());
        }
        StoredTable table = in(catalog, found.keyspace(), found.table(), schema);
        // A routing rule or a reference table's copy can lead to a table that a temporary table hides on its shard.
        if (!catalog.hidden().isEmpty()
                && catalog.temporaryTable(name, sessionKeyspace).isEmpty()
                && table.withCopies(catalog).stream().map(StoredTable::name).anyMatch(catalog.hidden()::containsKey)) {
            throw ErrorCode.UNSUPPORTED.error(
                    "using %s while a temporary table hides it or its copy".formatted(table.name()));
        }
        return table;
    }

    /** The table of exactly this name, whatever the routing rules say. */
    public static StoredTable of(TableName name, Catalog catalog) {
        Keyspace keyspace = catalog.vschema().whole().keyspace(name.keyspace()).orElseThrow();
        TableSchema schema = catalog.table(name);
        if (schema == null) {
            throw new MissingTable(name);
        }
        return in(catalog, keyspace, keyspace.tableOrUnlisted(name.name()), schema);
    }

    /** Finds the table that a name means for a session, looking at its temporary tables first. */
    public static Resolution.Found locate(QualifiedName name, Catalog catalog, @Nullable String sessionKeyspace) {
        return catalog.temporaryTable(name, sessionKeyspace)
                .map(table -> new Resolution.Found(
                        catalog.vschema().keyspace(table.keyspace()).orElseThrow(), Table.unlisted(table)))
                .orElseGet(() -> found(name, catalog.vschema(), sessionKeyspace, catalog.onReplicas()));
    }

    /** Where a table is, or would be created. In a sharded keyspace, an unlisted table is on the first shard. */
    public static Resolution.Found locate(QualifiedName name, VSchema vschema, @Nullable String sessionKeyspace) {
        return found(name, vschema, sessionKeyspace, false);
    }

    private static Resolution.Found found(
            QualifiedName name, VSchema vschema, @Nullable String sessionKeyspace, boolean onReplicas) {
        return switch (vschema.resolve(name.keyspace(), name.name(), sessionKeyspace, onReplicas)) {
            case Resolution.Found found -> found;
            case Resolution.UnknownTable(TableName unlisted) ->
                new Resolution.Found(vschema.keyspace(unlisted.keyspace()).orElseThrow(), Table.unlisted(unlisted));
            case Resolution.UnknownKeyspace(String keyspace) ->
                throw SYSTEM_SCHEMAS.contains(keyspace.toLowerCase(Locale.ROOT))
                        ? ErrorCode.UNSUPPORTED.error("queries on " + keyspace)
                        : ErrorCode.UNKNOWN_DATABASE.error(keyspace);
            case Resolution.NoKeyspace none -> throw ErrorCode.NO_DATABASE_SELECTED.error();
            case Resolution.Ambiguous(List<String> keyspaces) ->
                throw ErrorCode.AMBIGUOUS_TABLE.error(name.name(), String.join(" and ", keyspaces));
            case Resolution.Disabled disabled -> throw ErrorCode.DISABLED_TABLE.error(name.name());
        };
    }

    public List<Shard> shards() {
        return keyspace.shardsOf(table);
    }

    /** The shard for a keyspace id. The table must be sharded. */
    public Shard shardOf(KeyspaceId id) {
        return shards().get(keyspace.shardOf(id));
    }

    public TableName name() {
        return table.name();
    }

    /** The table's name for SQL that runs in its shard's database. */
    public String quoted() {
        return SqlTemplate.quote(name().name());
    }

    public String quotedIn(String database) {
        return SqlTemplate.quote(database, name().name());
    }

    /** MySQL's error for a second row with this value in the named key. */
    public SqlError duplicate(Object value, String key) {
        return ErrorCode.DUPLICATE_ENTRY.error(value, name().name() + "." + key);
    }

    /** The owned lookup vindexes for which this table is the lookup table. */
    public List<KeyspaceLookup> ownedLookupsHeld(Catalog catalog) {
        List<TableName> names = withCopies(catalog).stream()
                .map(StoredTable::name)
                .filter(name -> !catalog.temporary().contains(name))
                .toList();
        return catalog.vschema()
                .lookups()
                .filter(lookup -> lookup.vindex().owner() != null
                        && names.contains(lookup.vindex().table()))
                .toList();
    }

    /** This table and its reference copies in other keyspaces, with the source first. */
    public List<StoredTable> withCopies(Catalog catalog) {
        if (catalog.temporary().contains(name())) {
            return List.of(this);
        }
        TableName source = Objects.requireNonNullElse(table.source(), name());
        List<StoredTable> all = new ArrayList<>();
        for (Keyspace holder : catalog.vschema().whole().keyspaces().values()) {
            Optional<Table> held = holder.name().equals(source.keyspace())
                    ? holder.table(source.name())
                    : Lists.find(holder.tables().values(), candidate -> source.equals(candidate.source()));
            TableSchema definition =
                    held.map(found -> catalog.table(found.name())).orElse(null);
            if (definition != null) {
                all.add(
                        definition.name().equals(source) ? 0 : all.size(),
                        in(catalog, holder, held.orElseThrow(), definition));
            }
        }
        return all.isEmpty() ? List.of(this) : all;
    }

    /** The column whose ids the proxy generates: a sequence's, or AUTO_INCREMENT in a table on several shards. */
    public Optional<ColumnSchema> generatedIdColumn() {
        Table.AutoIncrement sequenced = table.autoIncrement();
        if (sequenced != null) {
            return Optional.ofNullable(schema.column(sequenced.column()));
        }
        boolean multiShard = table.kind() == Table.Kind.SHARDED || table.kind() == Table.Kind.REFERENCE || sharesIds;
        return Lists.find(schema.columns(), column -> multiShard && column.autoIncrement());
    }

    /** Whether duplicates in this unique key always land on one shard, whose own index then rejects them. */
    public boolean shardsEnforce(IndexSchema index) {
        return table.kind() != Table.Kind.SHARDED
                || keyspace.shards().size() == 1
                || (index.covers(table.primaryVindex().columns())
                        && table.primaryVindex().vindex() instanceof FunctionalVindex
                        && mapper(table.primaryVindex()).keepsEqualValuesTogether());
    }

    public ColumnVindex primaryVindex() {
        return table.primaryVindex();
    }

    public KeyMapper mapper(ColumnVindex vindex) {
        return KeyMapper.of(vindex, Lists.map(vindexColumns(vindex), ColumnSchema::type));
    }

    public List<ColumnSchema> vindexColumns(ColumnVindex vindex) {
        return Lists.map(
                vindex.columns(),
                column -> Optional.ofNullable(schema.column(column))
                        .orElseThrow(() -> ErrorCode.MISSING_VINDEX_COLUMN.error(vindex.name(), column, name())));
    }
}
