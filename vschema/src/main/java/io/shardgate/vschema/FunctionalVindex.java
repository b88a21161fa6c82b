package io.shardgate.vschema;

import io.shardgate.vschema.vindex.VindexFunction;
import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A vindex that computes keyspace ids from the values alone. */
public record FunctionalVindex(String name, String type, Map<String, String> params, VindexFunction function)
        implements Vindex {
    public FunctionalVindex {
        params = Collections.unmodifiableMap(new TreeMap<>(params));
    }

    @Override
    public @Nullable String owner() {
        return null;
    }

    @Override
    public boolean unique() {
        return true;
    }

    @Override
    public int cost() {
        return function.cost(function.inputs().size());
    }
}
