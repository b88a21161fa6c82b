package io.shardgate.vschema.load;

import static java.util.Objects.requireNonNull;

import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.Table;
import io.shardgate.vschema.TableName;
import io.shardgate.vschema.Vindex;
import io.shardgate.vschema.range.KeyRange;
import io.shardgate.vschema.range.Tiling;
import io.shardgate.vschema.yaml.Suggestions;
import io.shardgate.vschema.yaml.YamlMap;
import io.shardgate.vschema.yaml.YamlNode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Reads one keyspace and checks its shards. */
record KeyspaceReader(VindexReader vindexReader, TableNames tableNames) {
    static YamlMap fields(YamlNode vschema) {
        return vschema.fields(
                "sharded", "vindexes", "tables", "require_explicit_routing", "foreign_key_mode", "multi_tenant_spec");
    }

    Keyspace read(KeyspaceSource source) {
        YamlMap fields = source.fields();
        // Only Vitess's own migrations use this key, so it is checked for typos and ignored.
        fields.optional("multi_tenant_spec")
                .ifPresent(spec -> spec.fields("tenant_id_column_name", "tenant_id_column_type"));
        checkShards(source);
        Map<String, Vindex> vindexes = vindexes(source);
        Map<String, Table> tables = tables(source, vindexes);
        fields.entries("vindexes")
                .forEach(entry -> checkOwner(requireNonNull(vindexes.get(entry.name())), entry.key(), tables));
        return new Keyspace(
                source.name(),
                new Keyspace.Options(
                        source.sharded(), fields.bool("require_explicit_routing", false), foreignKeyMode(source)),
                source.shardNames().stream().map(YamlNode::text).toList(),
                vindexes,
                tables);
    }

    private static void checkShards(KeyspaceSource source) {
        Map<KeyRange, YamlNode> names = new HashMap<>();
        List<KeyRange> ranges = new ArrayList<>();
        for (YamlNode name : source.shardNames()) {
            ranges.add(name.as(
                    KeyRange::parse,
                    "Name a shard by its key range in hex, like -80, 80-c0 or c0-; a lone shard is 0."));
            names.put(ranges.getLast(), name);
        }
        Optional<Tiling.Flaw> flaw = Tiling.flawOf(ranges);
        if (flaw.isPresent()) {
            throw names.getOrDefault(flaw.get().near(), source.fields().node())
                    .error(
                            "in keyspace '" + source.name() + "', " + flaw.get().description(),
                            "Start each shard where the one before it ends, as in -40, 40-80, 80-.");
        }
        if (!source.sharded() && ranges.size() > 1) {
            throw source.shardNames()
                    .get(1)
                    .error(
                            "keyspace '" + source.name() + "' has several shards but is not sharded",
                            "Give it a vschema with 'sharded: true'.");
        }
    }

    private Map<String, Vindex> vindexes(KeyspaceSource source) {
        Map<String, Vindex> vindexes = new HashMap<>();
        source.fields()
                .entries("vindexes")
                .forEach(entry -> vindexes.put(entry.name(), vindexReader.read(source.name(), entry)));
        return vindexes;
    }

    private Map<String, Table> tables(KeyspaceSource source, Map<String, Vindex> vindexes) {
        TableReader reader = new TableReader(source, vindexes, tableNames);
        Map<String, Table> tables = new HashMap<>();
        Set<TableName> copied = new HashSet<>();
        for (YamlMap.Entry entry : source.fields().entries("tables")) {
            Table table = reader.read(entry);
            if (table.source() != null && !copied.add(table.source())) {
                throw entry.key().error("the keyspace has two copies of " + table.source(), "Keep one of them.");
            }
            tables.put(entry.name(), table);
        }
        return tables;
    }

    /** With a misspelt owner nothing would maintain the lookup table, and reads would miss rows. */
    private static void checkOwner(Vindex vindex, YamlNode at, Map<String, Table> tables) {
        String owner = vindex.owner();
        boolean used = tables.values().stream()
                .flatMap(table -> table.columnVindexes().stream())
                .anyMatch(use -> use.name().equals(vindex.name()));
        if (owner != null && used && !tables.containsKey(owner)) {
            throw at.error(
                    "the owner '" + owner + "' of vindex '" + vindex.name() + "' is not under 'tables'",
                    Suggestions.forName(owner, tables.keySet()));
        }
    }

    private static Keyspace.ForeignKeyMode foreignKeyMode(KeyspaceSource source) {
        Optional<YamlNode> written = source.fields()
                .optional("foreign_key_mode")
                .filter(mode -> !mode.text().equals("unspecified"));
        Keyspace.ForeignKeyMode mode = written.map(node -> node.choice(Keyspace.ForeignKeyMode.class))
                .orElse(Keyspace.ForeignKeyMode.UNMANAGED);
        if (mode == Keyspace.ForeignKeyMode.MANAGED && source.sharded()) {
            throw written.orElseThrow()
                    .error(
                            "Shardgate does not check or cascade foreign keys across shards",
                            "Use 'unmanaged', and keep related rows on one shard.");
        }
        return mode;
    }
}
