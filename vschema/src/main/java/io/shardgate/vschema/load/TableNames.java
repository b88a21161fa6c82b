package io.shardgate.vschema.load;

import io.shardgate.vschema.TableName;
import io.shardgate.vschema.yaml.Suggestions;
import io.shardgate.vschema.yaml.YamlMap;
import io.shardgate.vschema.yaml.YamlNode;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Resolves the {@code [keyspace.]table} names by which parts of a vschema point at tables. */
final class TableNames {
    private static final String PART = "(`[^`]+`|[^.`]+)";
    private static final Pattern NAME = Pattern.compile("(?:" + PART + "\\.)?" + PART);

    private final Map<String, Map<String, YamlNode>> listed = new TreeMap<>();
    private final Set<String> unsharded = new TreeSet<>();

    TableNames(List<KeyspaceSource> sources) {
        for (KeyspaceSource source : sources) {
            listed.put(
                    source.name(),
                    source.fields().entries("tables").stream()
                            .collect(Collectors.toMap(YamlMap.Entry::name, YamlMap.Entry::value)));
            if (!source.sharded()) {
                unsharded.add(source.name());
            }
        }
    }

    /** A bare name is looked for in {@code home}, then in the other keyspaces. */
    TableName resolve(YamlNode written, @Nullable String home) {
        return resolve(written, home, null);
    }

    /** Resolves a name that must be in a keyspace other than {@code excluded}. */
    TableName resolveElsewhere(YamlNode written, String excluded) {
        TableName table = resolve(written, null, excluded);
        if (table.keyspace().equals(excluded)) {
            throw written.error(table + " is in the same keyspace", "Name a table of another keyspace.");
        }
        return table;
    }

    private TableName resolve(YamlNode written, @Nullable String home, @Nullable String excluded) {
        Matcher parts = NAME.matcher(written.text());
        if (!parts.matches()) {
            throw written.error("'" + written.text() + "' is not a table name", "Write keyspace.table.");
        }
        String table = parts.group(2).replace("`", "");
        String keyspace = parts.group(1) == null
                ? holderOf(table, home, excluded, written)
                : parts.group(1).replace("`", "");
        Map<String, YamlNode> tables = listed.get(keyspace);
        if (tables == null) {
            throw written.error(
                    "there is no keyspace '" + keyspace + "'", Suggestions.forName(keyspace, listed.keySet()));
        }
        if (!tables.containsKey(table) && !unsharded.contains(keyspace)) {
            throw written.error(
                    "keyspace '" + keyspace + "' lists no table '" + table + "'",
                    Suggestions.forName(table, tables.keySet()));
        }
        return new TableName(keyspace, table);
    }

    /** The value of a key, such as {@code type}, in the table's vschema entry; empty if it isn't set. */
    String setting(TableName table, String key) {
        YamlNode definition = listed.getOrDefault(table.keyspace(), Map.of()).get(table.name());
        return definition == null ? "" : TableReader.fields(definition).text(key, "");
    }

    private String holderOf(String table, @Nullable String home, @Nullable String excluded, YamlNode written) {
        List<String> holders = listed.entrySet().stream()
                .filter(keyspace -> keyspace.getValue().containsKey(table))
                .map(Map.Entry::getKey)
                .filter(keyspace -> !keyspace.equals(excluded))
                .toList();
        if (home != null && holders.contains(home)) {
            return home;
        }
        Collection<String> candidates = holders.isEmpty() ? unsharded : holders;
        if (candidates.size() == 1) {
            return candidates.iterator().next();
        }
        throw written.error(
                candidates.isEmpty()
                        ? "no keyspace lists the table '" + table + "'"
                        : "the table '" + table + "' could be in any of " + candidates,
                "List it under 'tables', and name it as keyspace.table.");
    }
}
