package io.shardgate.vschema.yaml;

import java.io.StringWriter;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.DumperOptions.FlowStyle;
import org.yaml.snakeyaml.DumperOptions.ScalarStyle;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;

/** YAML content without comments, anchors or locations, for comparing, merging and storing. */
public sealed interface YamlTree {
    record Scalar(String text, String tag) implements YamlTree {
        public Scalar(String text) {
            this(text, Tag.STR.getValue());
        }
    }

    record Sequence(List<YamlTree> items) implements YamlTree {}

    /** Keeps the order of its keys, which equality ignores. */
    record Mapping(Map<String, YamlTree> entries) implements YamlTree {
        public Mapping {
            entries = Collections.unmodifiableMap(new LinkedHashMap<>(entries));
        }
    }

    /** None unless this is a mapping. */
    default Map<String, YamlTree> entries() {
        return Map.of();
    }

    default Optional<YamlTree> at(List<String> path) {
        return path.isEmpty()
                ? Optional.of(this)
                : Optional.ofNullable(entries().get(path.getFirst()))
                        .flatMap(child -> child.at(path.subList(1, path.size())));
    }

    /** Sets the value at a path of keys. Null removes the last key. */
    default YamlTree with(List<String> path, @Nullable YamlTree value) {
        Map<String, YamlTree> changed = new LinkedHashMap<>(entries());
        changed.compute(
                path.getFirst(),
                (key, child) -> path.size() == 1
                        ? value
                        : Objects.requireNonNullElse(child, new Mapping(Map.of()))
                                .with(path.subList(1, path.size()), value));
        return new Mapping(changed);
    }

    /** A three-way merge: applies the difference between {@code from} and {@code to}, which wins any conflict. */
    default YamlTree withChanges(YamlTree from, YamlTree to) {
        if (from.equals(to)) {
            return this;
        }
        if (!(this instanceof Mapping && from instanceof Mapping && to instanceof Mapping)) {
            return to;
        }
        Set<String> keys = new LinkedHashSet<>(to.entries().keySet());
        keys.addAll(entries().keySet());
        Map<String, YamlTree> merged = new LinkedHashMap<>();
        for (String key : keys) {
            YamlTree own = entries().get(key);
            YamlTree before = from.entries().get(key);
            YamlTree after = to.entries().get(key);
            YamlTree value = own != null && before != null && after != null
                    ? own.withChanges(before, after)
                    : Objects.equals(before, after) ? own : after;
            if (value != null) {
                merged.put(key, value);
            }
        }
        return new Mapping(merged);
    }

    default String toYaml() {
        return serialize(toNode(this, false));
    }

    /** The same text for equal trees. */
    default String toSortedYaml() {
        return serialize(toNode(this, true));
    }

    private static String serialize(Node root) {
        StringWriter text = new StringWriter();
        new Yaml().serialize(root, text);
        return text.toString();
    }

    private static Node toNode(YamlTree tree, boolean sorted) {
        return switch (tree) {
            case Scalar(String text, String tag) ->
                // Only double quotes keep every line break and control character as it is.
                new ScalarNode(
                        new Tag(tag),
                        text,
                        null,
                        null,
                        text.matches("[ -~]*") ? ScalarStyle.PLAIN : ScalarStyle.DOUBLE_QUOTED);
            case Sequence(List<YamlTree> items) ->
                new SequenceNode(
                        Tag.SEQ,
                        items.stream().map(item -> toNode(item, sorted)).toList(),
                        FlowStyle.BLOCK);
            case Mapping(Map<String, YamlTree> entries) ->
                new MappingNode(
                        Tag.MAP,
                        (sorted ? new TreeMap<>(entries) : entries)
                                .entrySet().stream()
                                        .map(entry -> new NodeTuple(
                                                toNode(new Scalar(entry.getKey()), sorted),
                                                toNode(entry.getValue(), sorted)))
                                        .toList(),
                        FlowStyle.BLOCK);
        };
    }
}
