package io.shardgate.vschema.vindex;

import io.shardgate.vschema.range.KeyspaceId;
import io.shardgate.vschema.yaml.YamlMap;
import io.shardgate.vschema.yaml.YamlNode;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** {@code numeric_static_map}: listed integers have listed ids; others go to the fallback. */
record StaticMapFunction(Map<Long, Long> listed, SingleColumnFunction fallback) implements SingleColumnFunction {
    static StaticMapFunction create(YamlMap params, VindexTypes types) {
        Optional<YamlNode> inline = params.optional("json");
        if (inline.isPresent() == params.optional("json_path").isPresent()) {
            throw params.node()
                    .error("numeric_static_map takes exactly one of 'json' and 'json_path'", "Give one of them.");
        }
        YamlNode table = inline.map(YamlNode::readText)
                .orElseGet(() -> params.required("json_path").readFile());
        Map<Long, Long> listed = new HashMap<>();
        table.map().entries().forEach(entry -> listed.put(unsigned(entry.key()), unsigned(entry.value())));
        SingleColumnFunction fallback = params.written("fallback_type")
                .map(type -> types.createPart(type, params, "numeric_static_map"))
                .orElse(PlainFunction.NUMERIC);
        return new StaticMapFunction(Map.copyOf(listed), fallback);
    }

    private static long unsigned(YamlNode number) {
        return number.as(Long::parseUnsignedLong, "Write an integer from 0 to 2^64-1.");
    }

    @Override
    public Input input() {
        return fallback.input() == Input.INTEGER ? Input.INTEGER : Input.BYTES;
    }

    @Override
    public @Nullable KeyspaceId idOf(Key key) {
        OptionalLong number = key.unsigned();
        if (number.isEmpty()) {
            return null;
        }
        Long mapped = listed.get(number.getAsLong());
        return mapped == null ? fallback.idOf(key) : KeyspaceId.of(mapped);
    }
}
