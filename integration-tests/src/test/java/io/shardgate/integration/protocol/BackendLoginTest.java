package io.shardgate.integration.protocol;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.mysql.cj.NativeSession;
import com.mysql.cj.jdbc.JdbcConnection;
import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.rig.ConfigFile;
import io.shardgate.integration.rig.Endpoint;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import javax.net.ssl.SSLSocket;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each test gives a further proxy a new account on the shard servers. */
class BackendLoginTest {
    private static final String USER = "backend_login";
    private static final String PASSWORD = "pässword longer than one twenty-byte nonce";
    private static final String READ = "SELECT id FROM thing ORDER BY id";

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.unsharded("backends")
            .with("CREATE TABLE thing (id INT PRIMARY KEY)", "INSERT INTO thing VALUES (1), (4)"));

    @ParameterizedTest
    @CsvSource({
        "caching_sha2_password, disabled, TCP/IP",
        "caching_sha2_password, required, SSL/TLS",
        "mysql_native_password, disabled, TCP/IP",
        "mysql_native_password, preferred, SSL/TLS"
    })
    void logsInWithEitherPluginWithAndWithoutTls(String plugin, String tlsMode, String transport) throws SQLException {
        String user = USER + "_" + plugin.charAt(0) + tlsMode;
        Endpoint proxy = CLUSTER.startProxy(configFor(user, plugin).set("backend.tls.mode", tlsMode));

        // The control connections have logged in, so the server must forget the password to ask for all of it again.
        server().execute("", "FLUSH PRIVILEGES");
        try (Connection first = proxy.connect("backends");
                Statement holder = first.createStatement()) {
            holder.execute("BEGIN");
            holder.execute(READ);
            // The first backend connection is taken, so this one is new, and finds the password cached.
            assertThat(proxy.column("backends", READ)).containsExactly("1", "4");
        }

        assertThat(server().column(
                                "",
                                "SELECT connection_type FROM performance_schema.threads WHERE processlist_user = '"
                                        + user + "'"))
                .hasSizeGreaterThan(1)
                .containsOnly(transport);
    }

    @Test
    void trustsAServerThatTheGivenAuthoritySigned() throws Exception {
        ConfigFile config = configFor(USER + "_trusting", "caching_sha2_password")
                .set("backend.tls.mode", "verify_ca")
                .set("backend.tls.ca", authorityOfServer().toString());

        assertThat(CLUSTER.startProxy(config).column("backends", READ)).containsExactly("1", "4");
    }

    @Test
    void distrustsAServerOfAnotherAuthority(@TempDir Path directory) throws Exception {
        ConfigFile config = configFor(USER + "_wary", "caching_sha2_password")
                .set("backend.tls.mode", "verify_ca")
                .set(
                        "backend.tls.ca",
                        Certificate.create(directory).certificate().toString());

        assertThatThrownBy(() -> CLUSTER.startProxy(config).column("backends", READ))
                .hasStackTraceContaining("trust anchors");
        assertThat(server().column("", "SELECT user FROM performance_schema.users"))
                .doesNotContain(USER + "_wary");
    }

    @Test
    void usesTlsByDefaultUnlessTheServerIsOnLoopback() {
        Endpoint far = CLUSTER.startProxy(asIfFarAway(configFor(USER + "_far", "caching_sha2_password")));
        Endpoint near = CLUSTER.startProxy(configFor(USER + "_near", "caching_sha2_password"));
        assertThat(far.column("backends", READ)).isEqualTo(near.column("backends", READ));

        String transports =
                "SELECT DISTINCT CONCAT(ISNULL(processlist_db), ' ', connection_type) FROM performance_schema.threads"
                        + " WHERE processlist_user = '" + USER;
        assertThat(server().column("", transports + "_far'")).containsOnly("0 SSL/TLS", "1 SSL/TLS");
        assertThat(server().column("", transports + "_near'")).containsOnly("0 TCP/IP", "1 TCP/IP");
    }

    @Test
    void fetchesNoKeyInTheClearUnlessTheServerIsOnLoopback(@TempDir Path directory) throws IOException {
        String user = USER + "_keyless";
        ConfigFile config =
                asIfFarAway(configFor(user, "caching_sha2_password")).set("backend.tls.mode", "disabled");
        assertThatThrownBy(() -> CLUSTER.startProxy(config)).hasMessageContaining("backend.server_public_key");

        // While the server has the password cached, a login needs no key.
        assertThat(server().as(user, PASSWORD).acceptsLogin()).isTrue();
        Endpoint keyless = CLUSTER.startProxy(config);
        server().execute("", "FLUSH PRIVILEGES");
        assertThatThrownBy(() -> keyless.column("backends", READ)).hasMessageContaining("backend.server_public_key");

        String key = server().column(
                        "",
                        "SELECT VARIABLE_VALUE FROM performance_schema.global_status"
                                + " WHERE VARIABLE_NAME = 'Caching_sha2_password_rsa_public_key'")
                .getFirst();
        Endpoint keyed = CLUSTER.startProxy(asIfFarAway(configFor(USER + "_keyed", "caching_sha2_password"))
                .set("backend.tls.mode", "disabled")
                .set(
                        "backend.server_public_key",
                        Files.writeString(directory.resolve("key.pem"), key).toString()));
        server().execute("", "FLUSH PRIVILEGES");
        assertThat(keyed.column("backends", READ)).containsExactly("1", "4");
    }

    /** This short form of 127.0.0.1 leads there, but the proxy takes it for a name. */
    private static ConfigFile asIfFarAway(ConfigFile config) {
        return config.set("keyspaces.backends.shards.-.primary", "127.1:" + server().port());
    }

    private static Endpoint server() {
        return CLUSTER.shards("backends").getFirst().server().endpoint();
    }

    private static ConfigFile configFor(String user, String plugin) {
        server().execute(
                        "",
                        "CREATE USER " + user + " IDENTIFIED WITH " + plugin + " BY '" + PASSWORD + "'",
                        "GRANT ALL ON *.* TO " + user);
        return CLUSTER.config().set("backend.user", user).set("backend.password", PASSWORD);
    }

    /** The end of the chain that the server presents, which is the authority that it made for itself. */
    private static Path authorityOfServer() throws SQLException, IOException, GeneralSecurityException {
        try (Connection connection = server().connect("", "sslMode=REQUIRED")) {
            NativeSession session =
                    (NativeSession) connection.unwrap(JdbcConnection.class).getSession();
            SSLSocket socket =
                    (SSLSocket) session.getProtocol().getSocketConnection().getMysqlSocket();
            return Certificate.pem(
                    "CERTIFICATE",
                    List.of(socket.getSession().getPeerCertificates()).getLast().getEncoded());
        }
    }
}
