package io.shardgate.vschema.load;

import io.shardgate.vschema.VSchema;
import io.shardgate.vschema.yaml.ConfigException;
import io.shardgate.vschema.yaml.YamlMap;
import io.shardgate.vschema.yaml.YamlNode;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Collects keyspaces and routing rules, then checks them together. Throws {@link ConfigException}. */
public final class VSchemaLoader {
    private static final List<String> MIGRATION_RULES =
            List.of("shard_routing_rules", "keyspace_routing_rules", "mirror_rules");

    private final List<KeyspaceSource> sources = new ArrayList<>();
    private final List<YamlNode> rules = new ArrayList<>();

    /**
     * Adds a keyspace.
     *
     * @param vschema the mapping, the path of a file that holds it, or null for an unsharded keyspace
     * @param shardNames the scalars that name its shards, such as the keys of a mapping; at least one
     */
    public VSchemaLoader addKeyspace(String name, @Nullable YamlNode vschema, List<YamlNode> shardNames) {
        YamlNode content = vschema == null ? shardNames.getFirst().emptyMapping() : contentOf(vschema);
        boolean wholeCluster = content.map().written("keyspaces").isPresent();
        sources.add(new KeyspaceSource(
                name,
                KeyspaceReader.fields(wholeCluster ? takeFromCluster(name, content) : content),
                List.copyOf(shardNames)));
        return this;
    }

    /** Adds routing rules: {@code {rules: [..]}}, the list alone, or the path of a file of either. */
    public VSchemaLoader addRoutingRules(YamlNode node) {
        rules.addAll(RoutingRulesReader.rulesIn(contentOf(node)));
        return this;
    }

    public VSchema load() {
        TableNames tableNames = new TableNames(sources);
        KeyspaceReader reader = new KeyspaceReader(new VindexReader(tableNames), tableNames);
        return new VSchema(sources.stream().map(reader::read).toList(), new RoutingRulesReader(tableNames).read(rules));
    }

    /** The value itself, or the content of the file that it names. */
    public static YamlNode contentOf(YamlNode node) {
        return node.isScalar() && !node.isNull() ? node.readFile() : node;
    }

    /** Extracts one keyspace and the routing rules from Vitess's all-keyspaces document (SrvVSchema). */
    private YamlNode takeFromCluster(String name, YamlNode cluster) {
        YamlMap fields = cluster.fields(Stream.concat(Stream.of("keyspaces", "routing_rules"), MIGRATION_RULES.stream())
                .toArray(String[]::new));
        for (String key : MIGRATION_RULES) {
            if (!RoutingRulesReader.rulesIn(fields.mapOrEmpty(key).node()).isEmpty()) {
                throw fields.required(key)
                        .error(
                                "'" + key + "' steer a Vitess migration, and Shardgate does not apply them",
                                "Finish the migration, then remove them.");
            }
        }
        fields.optional("routing_rules").ifPresent(this::addRoutingRules);
        return fields.required("keyspaces").map().required(name);
    }
}
