package io.shardgate.vschema.yaml;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;

/** Collects a mapping's entries: its own, then those of its merge keys that it doesn't override. */
final class MappingEntries {
    private final YamlNode owner;
    private final Map<String, YamlMap.Entry> entries = new LinkedHashMap<>();
    // Visiting each mapping only once breaks cycles, and keeps the cost of nested merges linear.
    private final Set<Node> visited = Collections.newSetFromMap(new IdentityHashMap<>());

    private MappingEntries(YamlNode owner) {
        this.owner = owner;
    }

    static Map<String, YamlMap.Entry> of(YamlNode owner, MappingNode mapping) {
        MappingEntries collector = new MappingEntries(owner);
        collector.add(mapping);
        return collector.entries;
    }

    private void add(Node node) {
        if (!(node instanceof MappingNode mapping)) {
            throw owner.child(node, "'<<'").error("'<<' can merge only mappings", "Write '<<: *anchor'.");
        }
        if (!visited.add(mapping)) {
            return;
        }
        Set<String> written = new HashSet<>();
        List<Node> merged = new ArrayList<>();
        for (NodeTuple tuple : mapping.getValue()) {
            YamlNode key = owner.child(tuple.getKeyNode(), "a key");
            Node value = tuple.getValueNode();
            if (!written.add(key.text())) {
                throw key.error("the key '" + key.text() + "' appears twice", "Remove or rename one of them.");
            }
            if (tuple.getKeyNode().getTag().equals(Tag.MERGE)) {
                merged.addAll(value instanceof SequenceNode several ? several.getValue() : List.of(value));
            } else {
                entries.putIfAbsent(key.text(), new YamlMap.Entry(key, owner.child(value, "'" + key.text() + "'")));
            }
        }
        merged.forEach(this::add);
    }
}
