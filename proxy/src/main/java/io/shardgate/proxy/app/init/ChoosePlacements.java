package io.shardgate.proxy.app.init;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.app.init.SourceSchema.SourceTable;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.semantics.catalog.IndexSchema;
import io.shardgate.routing.semantics.catalog.TableSchema;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.ColumnVindex;
import io.shardgate.vschema.FunctionalVindex;
import io.shardgate.vschema.key.KeyMapper;
import io.shardgate.vschema.vindex.VindexTypes;
import io.shardgate.vschema.yaml.YamlNode;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Chooses each table's placement, so that as many rows as possible share a shard with the rows they refer to. */
final class ChoosePlacements {
    private static final long MOST_COPIED_ROWS = 10_000;
    private static final long MOST_COPIED_BYTES = 32 << 20;
    /** A table counts as small only if it also has under a tenth of the largest table's rows. */
    private static final int SMALL_SHARE = 10;
    /** A sharding key needs this many distinct values for each shard, or the shards would be uneven. */
    private static final int VALUES_PER_SHARD = 25;
    /** A small table that this many large tables refer to is taken for a tenant table, not a table of codes. */
    private static final int TABLES_OF_A_TENANT = 3;

    private final SortedMap<String, SourceTable> tables;
    private final Links links;
    private final int shards;
    private final long smallRows;
    private final List<FunctionalVindex> vindexes;
    private final Map<String, TablePlacement> placements = new LinkedHashMap<>();

    /** Tables that can be sharded by one key, each with its own column that refers to that key. */
    private record Group(SourceTable root, Links.Column key, Map<SourceTable, ColumnSchema> members) {
        long rows() {
            return members.keySet().stream()
                    .mapToLong(table -> table.rows() + 1)
                    .sum();
        }
    }

    private ChoosePlacements(SourceSchema source, int shards) {
        this.tables = source.tables();
        this.links = new Links(source);
        this.shards = shards;
        long largest =
                tables.values().stream().mapToLong(SourceTable::rows).max().orElse(0);
        this.smallRows = Math.min(MOST_COPIED_ROWS, largest / SMALL_SHARE);
        VindexTypes types = new VindexTypes();
        this.vindexes = Stream.of("xxhash", "unicode_loose_xxhash")
                .map(type -> {
                    YamlNode node = YamlNode.parse(type, Path.of(type));
                    return new FunctionalVindex(
                            type,
                            type,
                            Map.of(),
                            types.create(node, node.emptyMapping().map()));
                })
                .toList();
    }

    /** The placement of each table, ordered so that tables that share a key are adjacent. */
    static Map<String, TablePlacement> of(SourceSchema source, int shards) {
        return new ChoosePlacements(source, shards).placeAll();
    }

    private Map<String, TablePlacement> placeAll() {
        for (Optional<Group> group = bestGroup(); group.isPresent(); group = bestGroup()) {
            place(group.get());
        }
        unplaced().stream()
                .filter(table -> !isSmall(table))
                .forEach(table -> placements.put(table.name(), byOwnKey(table)));
        List.copyOf(placements.keySet()).stream()
                .filter(table -> placements.get(table) instanceof TablePlacement.Sharded)
                .forEach(this::copyParents);
        unplaced()
                .forEach(table -> placements.put(
                        table.name(), new TablePlacement.FirstShard("small, and no sharded table refers to it")));
        return placements;
    }

    private Optional<Group> bestGroup() {
        Map<Links.Column, Group> groups = new LinkedHashMap<>();
        for (SourceTable table : unplaced()) {
            for (ColumnSchema column : table.schema().columns()) {
                if (vindexFor(column).isPresent()) {
                    groups.computeIfAbsent(
                                    links.origin(new Links.Column(table.name(), column.name())),
                                    key -> new Group(
                                            requireNonNull(tables.get(key.table())), key, new LinkedHashMap<>()))
                            .members()
                            .putIfAbsent(table, column);
                }
            }
        }
        return groups.values().stream().filter(this::isWorthwhile).max(Comparator.comparingLong(Group::rows));
    }

    private boolean isWorthwhile(Group group) {
        long large = group.members().keySet().stream()
                .filter(table -> !isSmall(table))
                .count();
        return isSmall(group.root())
                ? large >= TABLES_OF_A_TENANT && group.root().rows() >= (long) VALUES_PER_SHARD * shards
                : group.members().size() > 1;
    }

    private void place(Group group) {
        group.members().forEach((table, column) -> {
            String others = group.members().keySet().stream()
                    .map(SourceTable::name)
                    .filter(name -> !name.equals(table.name()))
                    .collect(Collectors.joining(", "));
            placements.put(
                    table.name(),
                    new TablePlacement.Sharded(
                            column.name(),
                            vindexFor(column).orElseThrow(),
                            "rows with one " + group.key() + " share a shard with those of " + others));
        });
    }

    private TablePlacement byOwnKey(SourceTable table) {
        TableSchema schema = table.schema();
        Stream<ColumnSchema> keyColumns = schema.indexes().stream()
                .filter(IndexSchema::unique)
                .flatMap(IndexSchema::columnNames)
                .map(name -> requireNonNull(schema.column(name)));
        return keyColumns
                .filter(column -> vindexFor(column).isPresent() && !hasFewValues(table, column))
                .findFirst()
                .<TablePlacement>map(column -> new TablePlacement.Sharded(
                        column.name(), vindexFor(column).orElseThrow(), "spread by its own key"))
                .orElseGet(
                        () -> new TablePlacement.FirstShard(
                                "no column of a unique key can place its rows. To spread it, list it with a NOT NULL column of many values"));
    }

    private boolean hasFewValues(SourceTable table, ColumnSchema column) {
        SourceTable root = requireNonNull(tables.get(
                links.origin(new Links.Column(table.name(), column.name())).table()));
        return isSmall(root) && root.rows() < (long) VALUES_PER_SHARD * shards;
    }

    private void copyParents(String child) {
        for (String parent : links.parentsOf(child).sorted().toList()) {
            if (placements.putIfAbsent(parent, new TablePlacement.EveryShard("small, and " + child + " refers to it"))
                    == null) {
                copyParents(parent);
            }
        }
    }

    private Optional<String> vindexFor(ColumnSchema column) {
        if (column.nullable() || column.generated() != null) {
            return Optional.empty();
        }
        return vindexes.stream()
                .filter(vindex -> {
                    KeyMapper mapper = KeyMapper.of(
                            new ColumnVindex(vindex, List.of(column.name()), true, false), List.of(column.type()));
                    return mapper.keepsEqualValuesTogether() && mapper.advice().isEmpty();
                })
                .map(FunctionalVindex::type)
                .findFirst();
    }

    private boolean isSmall(SourceTable table) {
        return table.rows() < smallRows && table.bytes() <= MOST_COPIED_BYTES;
    }

    private List<SourceTable> unplaced() {
        return Lists.filter(tables.values(), table -> !placements.containsKey(table.name()));
    }
}
