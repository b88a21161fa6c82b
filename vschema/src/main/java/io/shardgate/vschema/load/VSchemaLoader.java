package io.shardgate.vschema.load;

import io.shardgate.vschema.VSchema;
import io.shardgate.vschema.yaml.YamlNode;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Collects keyspaces and routing rules, then checks them together. Throws {@link ConfigException}. */
public final class VSchemaLoader {
  /**
   * Adds a keyspace.
   *
   * @param vschema the mapping, the path of a file that holds it, or null for an unsharded keyspace
   * @param shardNames the scalars that name its shards, such as the keys of a mapping; at least one
   */
  public VSchemaLoader addKeyspace(String name, @Nullable YamlNode vschema, List<YamlNode> shardNames) {
    throw new UnsupportedOperationException();
  }

  /** Adds routing rules: {@code {rules: [..]}}, the list alone, or the path of a file of either. */
  public VSchemaLoader addRoutingRules(YamlNode rules) {
    throw new UnsupportedOperationException();
  }

  public VSchema load() {
    throw new UnsupportedOperationException();
  }
}
