package io.shardgate.integration.bed;

import io.shardgate.integration.rig.ConfigFile;
import java.util.List;
import java.util.stream.Stream;

/** A keyspace that a test class wants, with the statements that create and fill its tables. */
public record Keyspace(String name, List<String> shards, String vschema, List<String> setUp) {
    public static Keyspace sharded(String name, int shardCount, String vschema) {
        return sharded(name, ConfigFile.evenShards(shardCount), vschema);
    }

    public static Keyspace sharded(String name, List<String> shards, String vschema) {
        return new Keyspace(name, shards, vschema, List.of());
    }

    /** Four shards, with each of the tables placed by the hash of its column {@code id}. */
    public static Keyspace hashedById(String name, String... tables) {
        StringBuilder vschema = new StringBuilder("sharded: true\nvindexes: {by_id: {type: hash}}\ntables:\n");
        for (String table : tables) {
            vschema.append("  %s: {column_vindexes: [{column: id, name: by_id}]}\n".formatted(table));
        }
        return sharded(name, 4, vschema.toString());
    }

    public static Keyspace unsharded(String name) {
        return new Keyspace(name, List.of("-"), "sharded: false", List.of());
    }

    /** Adds statements that run, through the proxy and on the reference server, before the first test. */
    public Keyspace with(String... statements) {
        return new Keyspace(
                name,
                shards,
                vschema,
                Stream.concat(setUp.stream(), Stream.of(statements)).toList());
    }
}
