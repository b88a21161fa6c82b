package io.shardgate.vschema.vindex;

import io.shardgate.vschema.range.Destination;
import io.shardgate.vschema.range.KeyRange;
import io.shardgate.vschema.range.KeyspaceId;
import io.shardgate.vschema.yaml.YamlNode;
import java.nio.file.Path;

/** Builds vindex functions for tests. */
public final class Functions {
    private Functions() {}

    /** From a type, optionally followed by a space and its parameters as a YAML mapping. */
    public static VindexFunction of(String declaration) {
        String[] parts = declaration.split(" ", 2);
        Path file = Path.of("test.yaml");
        return new VindexTypes()
                .create(
                        YamlNode.parse(parts[0], file),
                        YamlNode.parse(parts.length > 1 ? parts[1] : "{}", file).map());
    }

    public static String describe(Destination destination) {
        return switch (destination) {
            case Destination.All all -> "all";
            case Destination.None none -> "none";
            case Destination.Id(KeyspaceId id) -> id.toString();
            case Destination.Range(KeyRange range) -> range.toString();
            case Destination.Between(KeyspaceId first, KeyspaceId last) -> first + ".." + last;
        };
    }
}
