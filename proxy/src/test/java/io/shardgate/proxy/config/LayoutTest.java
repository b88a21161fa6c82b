package io.shardgate.proxy.config;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.vschema.Shard;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LayoutTest {
    private static final String FILE = """
            users: {app: {password: client-secret}}
            backend: {user: shared-user, password: "${PASSWORD}"}
            keyspaces:
              shop:
                vschema: {sharded: true, vindexes: {by_id: {type: hash}, none: {type: null}}, tables: {}}
                shards:
                  -08: {primary: "${HOST}", database: "shop_$${0}"}
                  08-: {primary: "db2:3307", database: shop_1, replicas: [db3], backend: {user: own-user, password: own-secret}}
            """;
    private static final String REFERENCE = "{type: reference}";

    @TempDir
    Path directory;

    @Test
    void storesWhatRoutesAndNoLogin() throws IOException {
        Config config = load(FILE);
        String stored = config.layout().toYaml();

        assertThat(stored).contains("db1:3306").doesNotContain("secret", "user");
        assertThat(Layout.parse(stored)).isEqualTo(config.layout());
        Topology read = Layout.parse(stored).toTopology(config.logins());
        assertThat(read.locations()).isEqualTo(config.topology().locations());
        assertThat(read.vschema().isSameAs(config.topology().vschema())).isTrue();
    }

    @Test
    void includesTheFilesThatItNames() throws IOException {
        Path map = Files.writeString(directory.resolve("map.json"), "{\n\t\"1\": 7\r\n}\n");
        Path rules = Files.writeString(directory.resolve("rules.yaml"), "[{from_table: old, to_tables: [shop.t]}]");
        Path vschema = Files.writeString(directory.resolve("shop.yaml"), """
                sharded: true
                vindexes: {listed: {type: numeric_static_map, params: {json_path: map.json}}}
                tables: {t: {column_vindexes: [{column: id, name: listed}]}}
                """);
        Config config = load(FILE.replaceFirst("vschema: .*", "vschema: shop.yaml") + "routing_rules: rules.yaml");
        Files.delete(map);
        Files.delete(rules);
        Files.delete(vschema);

        Layout stored = Layout.parse(config.layout().toYaml());

        assertThat(stored).isEqualTo(config.layout());
        assertThat(stored.toTopology(config.logins())
                        .vschema()
                        .isSameAs(config.topology().vschema()))
                .isTrue();
    }

    @Test
    void theFingerprintDependsOnTheLayoutAlone() throws IOException {
        long fingerprint = load(FILE).layout().fingerprint();
        String restyled = FILE.replace("own-secret", "changed")
                .replace("sharded: true, ", "")
                .replace("tables: {}", "tables: {}, sharded: true")
                .replace("db3", "'DB3:3306'");

        assertThat(load(restyled + "no_scatter: true").layout().fingerprint()).isEqualTo(fingerprint);
        assertThat(load(FILE.replace("db3", "db4")).layout().fingerprint()).isNotEqualTo(fingerprint);
        assertThat(load(FILE + "home: db2").layout().fingerprint()).isNotEqualTo(fingerprint);
    }

    @Test
    void aFilesDifferenceKeepsWhatTheFileNeverListed() throws IOException {
        Layout stored = withTables("dropped", "kept", "placed");

        assertThat(stored.withChanges(withTables("dropped", "kept"), withTables("kept", "added")))
                .isEqualTo(withTables("kept", "placed", "added"));
    }

    @Test
    void serversThatTheFileLacksGetTheLoginOfTheirShardOrTheSharedOne() throws IOException {
        Layout stored = load(FILE.replace("db2:3307", "db9") + "  more: {shards: {0: {primary: db8, database: more}}}")
                .layout();

        assertThat(load(FILE).topologyOf(stored).locations().entrySet())
                .extracting(shard -> describe(shard.getKey(), shard.getValue().primary()))
                .containsExactly(
                        "more/0 shared-user@db8:3306", "shop/-08 shared-user@db1:3306", "shop/08- own-user@db9:3306");
    }

    private static String describe(Shard shard, Server primary) {
        return shard + " " + primary;
    }

    private Layout withTables(String... names) throws IOException {
        return load(FILE.replace(
                        "tables: {}",
                        "tables: {" + String.join(": " + REFERENCE + ", ", names) + ": " + REFERENCE + "}"))
                .layout();
    }

    private Config load(String text) throws IOException {
        return Config.load(
                Files.writeString(directory.resolve("shardgate.yaml"), text),
                Map.of("PASSWORD", "shared-secret", "HOST", "db1"));
    }
}
