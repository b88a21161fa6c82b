package io.shardgate.vschema.vindex;

import io.shardgate.vschema.yaml.YamlMap;

/** Adds a vindex type. Implementations are found on the class path by {@link java.util.ServiceLoader}. */
public interface VindexProvider {
    /** The name that a vschema gives as {@code type}. */
    String type();

    /** Builds the function; the accessors of {@code params} report mistakes with their line. */
    VindexFunction create(YamlMap params);
}
