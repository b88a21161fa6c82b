package io.shardgate.vschema.load;

import io.shardgate.vschema.TableName;
import io.shardgate.vschema.yaml.YamlMap;
import io.shardgate.vschema.yaml.YamlNode;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

record RoutingRulesReader(TableNames tableNames) {
    private static final Pattern FROM = Pattern.compile("([^.@]+\\.)?[^.@]+(@(primary|replica|rdonly))?");

    /** The rules in {@code {rules: [..]}} or in a bare list. */
    static List<YamlNode> rulesIn(YamlNode node) {
        return node.isList() ? node.list() : node.fields("rules").list("rules");
    }

    Map<String, Optional<TableName>> read(Collection<YamlNode> rules) {
        Map<String, Optional<TableName>> targets = new HashMap<>();
        for (YamlNode rule : rules) {
            YamlMap fields = rule.fields("from_table", "to_tables");
            YamlNode from = fields.required("from_table");
            if (!FROM.matcher(from.text()).matches()) {
                throw from.error(
                        "'" + from.text() + "' is not a table name",
                        "Write [keyspace.]table[@primary|@replica|@rdonly].");
            }
            List<YamlNode> to = fields.list("to_tables");
            if (to.size() > 1) {
                throw to.get(1).error("a routing rule has several targets", "Give one, or none to disable the table.");
            }
            Optional<TableName> target = to.stream().findFirst().map(table -> tableNames.resolve(table, null));
            Optional<TableName> earlier = targets.put(from.text().replace("`", ""), target);
            if (earlier != null && !earlier.equals(target)) {
                throw from.error(
                        "two routing rules send '" + from.text() + "' to different tables", "Remove one of them.");
            }
        }
        return targets;
    }
}
