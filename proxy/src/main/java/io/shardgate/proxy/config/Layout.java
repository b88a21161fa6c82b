package io.shardgate.proxy.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.shardgate.vschema.Shard;
import io.shardgate.vschema.yaml.ConfigException;
import io.shardgate.vschema.yaml.YamlNode;
import io.shardgate.vschema.yaml.YamlTree;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * The part of a configuration that all proxies of a cluster share: {@code keyspaces}, {@code routing_rules} and
 * {@code home}. Files that it names are included, variables are replaced, and logins are left out.
 */
public record Layout(YamlTree tree) {
    private static final Path SOURCE = Path.of("the stored topology");

    public static Layout parse(String yaml) {
        return new Layout(YamlNode.parse(yaml, SOURCE).toTree());
    }

    public String toYaml() {
        return tree.toYaml();
    }

    /** Equal for equal layouts, and positive. */
    public long fingerprint() {
        UUID digest = UUID.nameUUIDFromBytes(tree.toSortedYaml().getBytes(UTF_8));
        return (digest.getMostSignificantBits() ^ digest.getLeastSignificantBits()) >>> 2;
    }

    public Optional<Address> home() {
        return tree.at(List.of("home")).map(address -> Address.parse(((YamlTree.Scalar) address).text(), 0));
    }

    /** In the order written. */
    public String firstKeyspace() {
        return tree.at(List.of("keyspaces"))
                .orElseThrow()
                .entries()
                .keySet()
                .iterator()
                .next();
    }

    /** Applies the difference between two other layouts. */
    public Layout withChanges(Layout from, Layout to) {
        return new Layout(tree.withChanges(from.tree, to.tree));
    }

    public Layout withPrimaryOf(Layout other, Shard shard) {
        return copy(other, shard, "primary");
    }

    public Layout withServersOf(Layout other, Shard shard) {
        return withPrimaryOf(other, shard).copy(other, shard, "replicas");
    }

    /** Throws a {@link ConfigException} if this proxy can't read the layout, as when it lacks a vindex plug-in. */
    Topology toTopology(Logins logins) {
        return new TopologyReader(
                        new Values(SOURCE, Map.of()),
                        YamlNode.parse(toYaml(), SOURCE).map())
                .topology(logins);
    }

    static List<String> pathOf(Shard shard) {
        return List.of("keyspaces", shard.keyspace(), "shards", shard.name());
    }

    private Layout copy(Layout other, Shard shard, String key) {
        List<String> path =
                Stream.concat(pathOf(shard).stream(), Stream.of(key)).toList();
        return tree.at(pathOf(shard)).isEmpty()
                ? this
                : new Layout(tree.with(path, other.tree.at(path).orElse(null)));
    }
}
