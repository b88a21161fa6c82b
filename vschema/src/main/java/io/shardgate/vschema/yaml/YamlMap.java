package io.shardgate.vschema.yaml;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** A mapping's entries in the order written, with merge keys applied. */
public final class YamlMap {
    /** A key and its value, each with its own place in the file. */
    public record Entry(YamlNode key, YamlNode value) {
        public String name() {
            return key.text();
        }
    }

    private final YamlNode node;
    private final Map<String, Entry> entries;

    YamlMap(YamlNode node, Map<String, Entry> entries) {
        this.node = node;
        this.entries = entries;
    }

    public YamlNode node() {
        return node;
    }

    public List<Entry> entries() {
        return List.copyOf(entries.values());
    }

    /** The key's value; empty when the key is absent or its value is null. */
    public Optional<YamlNode> optional(String key) {
        return written(key).filter(value -> !value.isNull());
    }

    /** The key's value even if YAML reads it as null, for settings where {@code null} is a name, as of a vindex. */
    public Optional<YamlNode> written(String key) {
        return Optional.ofNullable(entries.get(key)).map(Entry::value);
    }

    public YamlNode required(String key) {
        return optional(key).orElseThrow(() -> missing(key));
    }

    public ConfigException missing(String key) {
        return node.error(node.name() + " has no '" + key + "'", "Add '" + key + ":' and its value.");
    }

    public String text(String key, String fallback) {
        return optional(key).map(YamlNode::text).orElse(fallback);
    }

    public boolean bool(String key, boolean fallback) {
        return optional(key).map(YamlNode::bool).orElse(fallback);
    }

    public int integer(String key, int minimum, int maximum, int fallback) {
        return optional(key).map(value -> value.integer(minimum, maximum)).orElse(fallback);
    }

    /** The items of the list at this key; none when it is absent. */
    public List<YamlNode> list(String key) {
        return optional(key).map(YamlNode::list).orElse(List.of());
    }

    /** The mapping at this key; an empty one when it is absent. */
    public YamlMap mapOrEmpty(String key) {
        return optional(key).orElseGet(node::emptyMapping).map();
    }

    /** The entries of the mapping at this key; none when it is absent. */
    public List<Entry> entries(String key) {
        return mapOrEmpty(key).entries();
    }

    YamlMap restrictedTo(List<String> known) {
        Map<String, Entry> fields = new LinkedHashMap<>();
        for (Entry entry : entries.values()) {
            String key = entry.name().replaceAll("(?<=[a-z])(?=[A-Z])", "_").toLowerCase(Locale.ROOT);
            if (!known.contains(key)) {
                throw entry.key()
                        .error("unknown key '" + entry.name() + "' in " + node.name(), Suggestions.forName(key, known));
            }
            if (fields.put(key, entry) != null) {
                throw entry.key().error("the key '" + key + "' appears in two spellings", "Remove one of them.");
            }
        }
        return new YamlMap(node, fields);
    }
}
