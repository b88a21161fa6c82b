package io.shardgate.integration.rig;

import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.yaml.snakeyaml.Yaml;

/** A Shardgate config under construction. */
public final class ConfigFile {
    private final Map<String, Object> root = new LinkedHashMap<>();
    private final Endpoint listener = new Endpoint(Endpoint.LOOPBACK, Endpoint.freePort(), "app", "app-secret");

    /** Starts with a free loopback port and one user. */
    public ConfigFile(Endpoint backend) {
        set("listen", listener.address());
        set("users." + listener.user() + ".password", listener.password());
        set("backend.user", backend.user());
        set("backend.password", backend.password());
    }

    /** The names of equally wide shards, such as -40, 40-80, 80-c0 and c0-. */
    public static List<String> evenShards(int count) {
        return IntStream.range(0, count)
                .mapToObj(index -> edge(index, count) + "-" + edge(index + 1, count))
                .toList();
    }

    public Endpoint listener() {
        return listener;
    }

    /** Sets the key at a dotted path, such as {@code users.app.password}. */
    @SuppressWarnings("unchecked") // Every mapping on a path was made here.
    public ConfigFile set(String path, Object value) {
        List<String> keys = List.of(path.split("\\."));
        Map<String, Object> mapping = root;
        for (String key : keys.subList(0, keys.size() - 1)) {
            mapping = (Map<String, Object>) mapping.computeIfAbsent(key, absent -> new LinkedHashMap<String, Object>());
        }
        mapping.put(keys.getLast(), value);
        return this;
    }

    public void setVschema(String keyspace, String yaml) {
        set("keyspaces." + keyspace + ".vschema", new Yaml().<Object>load(yaml));
    }

    public void addShard(String keyspace, String shard, Endpoint server, String database) {
        String path = "keyspaces." + keyspace + ".shards." + shard;
        set(path + ".primary", server.address());
        set(path + ".database", database);
    }

    public Path write() {
        return TemporaryFiles.write(".yaml", new Yaml().dump(root));
    }

    private static String edge(int index, int count) {
        return index == 0 || index == count ? "" : "%02x".formatted(256 * index / count);
    }
}
