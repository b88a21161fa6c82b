package io.shardgate.vschema.load;

import io.shardgate.vschema.FunctionalVindex;
import io.shardgate.vschema.LookupVindex;
import io.shardgate.vschema.LookupVindex.Flag;
import io.shardgate.vschema.LookupVindex.ReadLock;
import io.shardgate.vschema.LookupVindex.Storage;
import io.shardgate.vschema.Vindex;
import io.shardgate.vschema.vindex.VindexTypes;
import io.shardgate.vschema.yaml.YamlMap;
import io.shardgate.vschema.yaml.YamlNode;
import java.util.EnumSet;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads the entries of a keyspace's {@code vindexes}. */
final class VindexReader {
    private static final String UNIQUE = "_unique";
    private static final Map<String, Storage> LOOKUP_TYPES = Map.of(
            "lookup", Storage.KEYSPACE_ID,
            "lookup_unique", Storage.KEYSPACE_ID,
            "lookup_cost", Storage.KEYSPACE_ID,
            "consistent_lookup", Storage.KEYSPACE_ID,
            "consistent_lookup_unique", Storage.KEYSPACE_ID,
            "lookup_hash", Storage.NUMBER,
            "lookup_hash_unique", Storage.NUMBER,
            "lookup_unicodeloosemd5_hash", Storage.NUMBER_BY_HASHED_TEXT,
            "lookup_unicodeloosemd5_hash_unique", Storage.NUMBER_BY_HASHED_TEXT);

    private final VindexTypes types = new VindexTypes();
    private final TableNames tableNames;

    VindexReader(TableNames tableNames) {
        this.tableNames = tableNames;
    }

    Vindex read(String keyspace, YamlMap.Entry entry) {
        YamlMap fields = entry.value().fields("type", "params", "owner");
        YamlNode typeNode = fields.written("type").orElseThrow(() -> fields.missing("type"));
        String type = typeNode.oneOf(Stream.concat(types.names().stream(), LOOKUP_TYPES.keySet().stream())
                .toList());
        YamlMap params = fields.mapOrEmpty("params");
        Map<String, String> written = params.entries().stream()
                .collect(Collectors.toMap(YamlMap.Entry::name, param -> textOf(param.value())));
        Storage storage = LOOKUP_TYPES.get(type);
        if (storage == null) {
            return new FunctionalVindex(entry.name(), type, written, types.create(typeNode, params));
        }
        boolean unique = type.endsWith(UNIQUE);
        String owner = fields.text("owner", "");
        return new LookupVindex(
                entry.name(),
                type,
                written,
                owner.isEmpty() ? null : owner,
                unique,
                type.equals("lookup_cost") ? params.integer("cost", 0, Integer.MAX_VALUE, 5) : unique ? 10 : 20,
                tableNames.resolve(params.required("table"), keyspace),
                params.required("from").items().stream()
                        .map(TableReader::columnName)
                        .toList(),
                TableReader.columnName(params.required("to")),
                storage,
                flags(type, params),
                params.optional("read_lock")
                        .map(lock -> lock.choice(ReadLock.class))
                        .orElse(ReadLock.EXCLUSIVE));
    }

    private static Set<Flag> flags(String type, YamlMap params) {
        Set<Flag> flags = EnumSet.complementOf(EnumSet.of(Flag.CONSISTENT));
        flags.removeIf(flag -> !params.bool(flag.name().toLowerCase(Locale.ROOT), false));
        if (type.startsWith("consistent_")) {
            // As in Vitess, a consistent lookup ignores these parameters.
            flags.removeAll(Set.of(Flag.AUTOCOMMIT, Flag.MULTI_SHARD_AUTOCOMMIT, Flag.NO_VERIFY));
            flags.add(Flag.CONSISTENT);
        }
        return flags;
    }

    private static String textOf(YamlNode value) {
        return value.isList()
                ? value.list().stream().map(YamlNode::text).collect(Collectors.joining(","))
                : value.text();
    }
}
