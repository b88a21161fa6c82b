package io.shardgate.proxy.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardgate.proxy.mysql.client.BackendTls;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.yaml.ConfigException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConfigTest {
    private static final String VALID = """
            users: {app: {password: secret}}
            backend: {user: shardgate, password: "${PASSWORD}"}
            keyspaces:
              shop:
                vschema: {sharded: true}
                shards:
                  08-: {primary: "db2:3307", database: shop_1}
                  -08: {primary: db1, database: shop_0}
            """;

    @TempDir
    Path directory;

    @Test
    void fillsInDefaults() throws IOException {
        Config config = load(VALID);

        assertThat(config.frontend().address()).hasToString("localhost/127.0.0.1:15306");
        assertThat(config.frontend().tls()).isNull();
        assertThat(config.pool().maxSize()).isEqualTo(64);
        assertThat(config.pool().reserve()).isEqualTo(8);
        assertThat(config.eventLoops()).isPositive();
        assertThat(config.noScatter()).isFalse();
        assertThat(config.rights().values()).containsOnly(new Rights(null, false));
        assertThat(config.control().silenceTimeout()).isEqualTo(Duration.ofSeconds(10));
    }

    @Test
    void readsLogSettings() throws IOException {
        assertThat(load(VALID).log()).isEqualTo(LogSettings.DEFAULT);
        assertThat(load(VALID + "log: {format: json, level: WARN, levels: {slow-query: off, io.shardgate: debug}}")
                        .log())
                .isEqualTo(new LogSettings(
                        LogSettings.Format.JSON,
                        LogSettings.Level.WARN,
                        Map.of("slow-query", LogSettings.Level.OFF, "io.shardgate", LogSettings.Level.DEBUG)));
        assertThatThrownBy(() -> load(VALID + "log: {level: loud}"))
                .isInstanceOf(ConfigException.class)
                .hasMessageContaining("loud");
    }

    @Test
    void locatesShardsInRangeOrder() throws IOException {
        Topology topology = load(VALID).topology();

        assertThat(topology.locations().keySet()).extracting(Shard::name).containsExactly("-08", "08-");
        assertThat(topology.locations().values())
                .extracting(Topology.Location::database)
                .containsExactly("shop_0", "shop_1");
        assertThat(topology.primaries())
                .extracting(Server::toString)
                .containsExactly("shardgate@db1:3306", "shardgate@db2:3307");
    }

    @Test
    void expandsVariablesOnceAndNeverPrintsPasswords() throws IOException {
        Config config = load(VALID.replace("${PASSWORD}", "a$b $${c} ${PASSWORD}"));

        assertThat(config.topology().primaries().getFirst().password()).isEqualTo("a$b ${c} hidden\\${X}");
        assertThat(config.toString()).doesNotContain("hidden", "secret");
    }

    @Test
    void aShardOverridesTheBackendKeyByKey() throws IOException {
        Topology topology = load(VALID.replace(
                        "db1,", "'[fd00::1]:3310', backend: {user: other, tls: {mode: required}},"))
                .topology();

        assertThat(topology.primaries().getFirst())
                .isEqualTo(new Server(
                        new Address("fd00::1", 3310),
                        "other",
                        "hidden\\${X}",
                        new BackendTls(BackendTls.Mode.REQUIRED, null)));
        assertThat(topology.primaries().getLast().user()).isEqualTo("shardgate");
    }

    @Test
    void readsDurationsAndSizes() throws IOException {
        Config config =
                load(VALID + "pool: {size: 1, acquire_timeout: 1.5s, idle_timeout: 2m}\nclients: {max_packet: 1 GB}");

        assertThat(config.pool().acquireTimeout()).isEqualTo(Duration.ofMillis(1500));
        assertThat(config.pool().idleTimeout()).isEqualTo(Duration.ofMinutes(2));
        assertThat(config.pool().reserve()).isZero();
        assertThat(config.frontend().maxPacketBytes()).isEqualTo(1 << 30);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            users:                    | user:                         | 1 | users
            {app: {password: secret}} | {}                            | 1 | no users
            {password: secret}        | {}                            | 1 | 'password' or 'password_hash'
            password: secret          | password_hash: nonsense       | 1 | authentication_string
            ${PASSWORD}               | ${UNSET}                      | 2 | UNSET is not set
            ${PASSWORD}               | ${PASSWORD                    | 2 | Write ${NAME}
            shop:                     | MySQL:                        | 4 | reserved
            shop:                     | a.b:                          | 4 | cannot name a keyspace
            08-:                      | 10-:                          | 7 | 08-10
            08-:                      | 04-:                          | 7 | overlap
            db2:3307                  | db2:99999                     | 7 | above 65535
            db2:3307                  | fd00::1                       | 7 | [::1]:3306
            shop_1                    | _shardgate                    | 7 | reserved
            ~"db2:3307", database: shop_1~ | ~"DB1:3306", database: shop_0~ | 7 | both use the database shop_0
            ~db1, database: shop_0~   | db1                           | 8 | has no 'database'
            {sharded: true}           | absent.yaml                   | 5 | absent.yaml
            {sharded: true}           | ~{sharded: true, tables: {t: {column_vindexes: [{column: id, name: lost}]}}}~ | 5 | lost
            """)
    void namesTheLineOfAMistake(String right, String wrong, int line, String words) {
        assertMistake(VALID.replace(right, wrong), line, words);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            listen: 15306                     | Write host:port
            pool: {acquire_timeout: 5}        | with its unit
            pool: {connect_timeout: 0s}       | from 250ms
            ~pool: {size: 4, reserve: 4}~     | from 0 to 3
            pool: {sise: 4}                   | size
            clients: {max_packet: 2GB}        | to 1GB
            ~tls: {certificate: a, key: b}~   | cannot read the file
            ~tls: {certificate: shardgate.yaml, key: b}~ | BEGIN CERTIFICATE
            """)
    void refusesABadSetting(String setting, String words) {
        assertMistake(VALID + setting, 9, words);
    }

    @Test
    void theProductionExampleLoads() {
        Config config = Config.load(
                Path.of("../config/production.example.yaml"),
                Map.of("APP_PASSWORD", "a", "REPORTS_PASSWORD", "r", "MYSQL_PASSWORD", "b"));

        assertThat(config.topology().vschema().keyspaces()).containsOnlyKeys("shop", "settings");
        assertThat(config.rights()).containsEntry("reports", new Rights(Set.of("shop"), true));
    }

    private void assertMistake(String text, int line, String words) {
        assertThatExceptionOfType(ConfigException.class)
                .isThrownBy(() -> load(text))
                .withMessageContainingAll("shardgate.yaml:" + line + ":", words);
    }

    private Config load(String text) throws IOException {
        return Config.load(
                Files.writeString(directory.resolve("shardgate.yaml"), text), Map.of("PASSWORD", "hidden\\${X}"));
    }
}
