package io.shardgate.vschema.load;

import io.shardgate.vschema.yaml.YamlMap;
import io.shardgate.vschema.yaml.YamlNode;
import java.util.List;

/** A keyspace as written, before the names in it are resolved. */
record KeyspaceSource(String name, YamlMap fields, List<YamlNode> shardNames) {
    boolean sharded() {
        return fields.bool("sharded", false);
    }
}
