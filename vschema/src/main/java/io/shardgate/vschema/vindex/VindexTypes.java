package io.shardgate.vschema.vindex;

import static java.util.Objects.requireNonNull;

import io.shardgate.vschema.yaml.ConfigException;
import io.shardgate.vschema.yaml.YamlMap;
import io.shardgate.vschema.yaml.YamlNode;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.function.Function;

/** The functional vindex types: the built-in ones and those of each {@link VindexProvider}. */
public final class VindexTypes {
    private final Map<String, Function<YamlMap, VindexFunction>> factories = new HashMap<>();

    public VindexTypes() {
        for (PlainFunction function : PlainFunction.values()) {
            factories.put(function.name().toLowerCase(Locale.ROOT), params -> function);
        }
        factories.put("numeric_static_map", params -> StaticMapFunction.create(params, this));
        factories.put("multicol", params -> MultiColumnFunction.create(params, this));
        factories.put("region_experimental", RegionFunction::create);
        factories.put("region_json", CountryFunction::create);
        factories.put("cfc", PiecewiseFunction::create);
        factories.put("range", RangeFunction::create);
        for (VindexProvider provider : ServiceLoader.load(VindexProvider.class)) {
            if (factories.putIfAbsent(provider.type(), provider::create) != null) {
                throw new ConfigException(
                        provider.getClass().getName(),
                        "the vindex type '" + provider.type() + "' exists already",
                        "Give it another name.");
            }
        }
    }

    public Set<String> names() {
        return Set.copyOf(factories.keySet());
    }

    public VindexFunction create(YamlNode type, YamlMap params) {
        return requireNonNull(factories.get(type.oneOf(factories.keySet()))).apply(params);
    }

    /** Creates a function nested in a vindex of type {@code whole}, such as multicol, with the same parameters. */
    SingleColumnFunction createPart(YamlNode type, YamlMap params, String whole) {
        boolean nests = type.text().equals(whole) || type.text().equals("multicol");
        if (!nests && create(type, params) instanceof SingleColumnFunction part) {
            return part;
        }
        throw type.error(
                type.text() + " cannot be a part of " + whole, "Use a vindex of one column, such as hash or xxhash.");
    }
}
