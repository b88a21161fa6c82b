package io.shardgate.vschema;

import io.shardgate.vschema.range.Destination;
import io.shardgate.vschema.range.KeyRange;
import io.shardgate.vschema.range.KeyspaceId;
import io.shardgate.vschema.range.Tiling;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** A logical database: its shards, and how its tables are spread over them. */
public final class Keyspace {
    /** The vschema's {@code foreign_key_mode}. */
    public enum ForeignKeyMode {
        UNMANAGED,
        DISALLOW,
        MANAGED
    }

    public record Options(boolean sharded, boolean requireExplicitRouting, ForeignKeyMode foreignKeyMode) {}

    private final String name;
    private final Options options;
    private final Tiling tiling;
    private final List<Shard> shards;
    private final Map<String, Vindex> vindexes;
    private final Map<String, Table> tables;

    /** Throws {@link IllegalArgumentException} if the shards' key ranges leave a gap or overlap. */
    public Keyspace(
            String name,
            Options options,
            List<String> shardNames,
            Map<String, Vindex> vindexes,
            Map<String, Table> tables) {
        this.name = name;
        this.options = options;
        this.shards = shardNames.stream()
                .map(shard -> new Shard(name, shard, KeyRange.parse(shard)))
                .sorted(Shard.ORDER)
                .toList();
        this.tiling = new Tiling(shards.stream().map(Shard::range).toList());
        this.vindexes = Collections.unmodifiableMap(new TreeMap<>(vindexes));
        this.tables = Collections.unmodifiableMap(new TreeMap<>(tables));
    }

    public String name() {
        return name;
    }

    public boolean sharded() {
        return options.sharded();
    }

    public boolean requireExplicitRouting() {
        return options.requireExplicitRouting();
    }

    public ForeignKeyMode foreignKeyMode() {
        return options.foreignKeyMode();
    }

    /** The shards, ordered by range. */
    public List<Shard> shards() {
        return shards;
    }

    /** The position in {@link #shards()} of one of this keyspace's shards. */
    public int indexOf(Shard shard) {
        return shardOf(shard.range().start());
    }

    public int shardOf(KeyspaceId id) {
        return tiling.indexOf(id);
    }

    /** The indexes of the destination's shards, in a set the caller may change. */
    public BitSet shardsOf(Destination destination) {
        return tiling.indexesOf(destination);
    }

    /** The shards that hold a table's rows or copies. */
    public List<Shard> shardsOf(Table table) {
        KeyspaceId pinned = table.pinned();
        return switch (table.kind()) {
            case SHARDED, REFERENCE -> shards;
            case PINNED, SEQUENCE, UNSHARDED -> List.of(shards.get(pinned == null ? 0 : shardOf(pinned)));
        };
    }

    public List<Shard> shardsOf(String tableName) {
        return shardsOf(tableOrUnlisted(tableName));
    }

    /** The vindexes, ordered by name. */
    public Map<String, Vindex> vindexes() {
        return vindexes;
    }

    /** The tables that the vschema lists, ordered by name. */
    public Map<String, Table> tables() {
        return tables;
    }

    /** The tables that have this vindex in their {@code column_vindexes}. */
    public List<Table> tablesUsing(Vindex vindex) {
        return tables.values().stream()
                .filter(table -> table.columnVindexes().stream()
                        .anyMatch(use -> use.name().equals(vindex.name())))
                .toList();
    }

    /** The table, if the vschema lists it. In an unsharded keyspace, every name resolves. */
    public Optional<Table> table(String tableName) {
        Table listed = tables.get(tableName);
        return listed != null || sharded()
                ? Optional.ofNullable(listed)
                : Optional.of(Table.unlisted(new TableName(name, tableName)));
    }

    /** As {@link #table}, but an unlisted table is taken to live whole on the keyspace's first shard. */
    public Table tableOrUnlisted(String tableName) {
        return table(tableName).orElseGet(() -> Table.unlisted(new TableName(name, tableName)));
    }

    /** Everything that routing depends on, for comparing by value. */
    List<?> definition() {
        return List.of(name, options, shards, vindexes, tables);
    }

    @Override
    public String toString() {
        return name;
    }
}
