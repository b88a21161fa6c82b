package io.shardgate.integration.protocol;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.MysqlClient;
import io.shardgate.integration.rig.ConfigFile;
import io.shardgate.integration.rig.Endpoint;
import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ClientLoginTest {
    private static final String PASSWORD = "pässword longer than one twenty-byte nonce";
    private static final String COUNT = "SELECT COUNT(*) FROM thing";

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.hashedById("logins", "thing")
            .with("CREATE TABLE thing (id INT PRIMARY KEY)", "INSERT INTO thing VALUES (1), (4)"));

    private static Certificate certificate;
    private static Endpoint proxy;

    @BeforeAll
    static void startProxy(@TempDir Path directory) throws IOException, GeneralSecurityException {
        certificate = Certificate.create(directory);
        ConfigFile config = withTls()
                .set("users.plain.password", PASSWORD)
                .set("users.legacy.password_hash", hashByMysql("mysql_native_password", "authentication_string"));
        // A user's first login is the only one that needs the whole password, so each test of that has its own user.
        String salted = hashByMysql("caching_sha2_password", "CONCAT('0x', HEX(authentication_string))");
        for (String user : List.of("salted", "by_rsa", "by_tls", "client_by_rsa", "client_by_tls")) {
            config.set("users." + user + ".password_hash", salted);
        }
        proxy = CLUSTER.startProxy(config);
    }

    @ParameterizedTest
    @CsvSource({
        "plain, caching_sha2_password", "plain, mysql_native_password",
        "legacy, caching_sha2_password", "legacy, mysql_native_password",
        "salted, caching_sha2_password", "salted, mysql_native_password"
    })
    void letsInEachKindOfUserWhicheverPluginTheClientStartsWith(String user, String plugin) throws SQLException {
        for (String mode : List.of("DISABLED", "REQUIRED")) {
            assertServes(proxy.as(user, PASSWORD), "defaultAuthenticationPlugin=" + plugin, "sslMode=" + mode);
            assertClientServed(proxy.as(user, PASSWORD), "--default-auth=" + plugin, "--ssl-mode=" + mode);
        }
    }

    @ParameterizedTest
    @CsvSource({"by_rsa, allowPublicKeyRetrieval=true", "by_tls, sslMode=REQUIRED"})
    void fullAuthenticationOpensTheFastPath(String user, String protection) throws SQLException {
        Endpoint account = proxy.as(user, PASSWORD);
        String fastOnly = "allowPublicKeyRetrieval=false";
        assertThatThrownBy(() -> account.connect("", fastOnly)).hasMessageContaining("Public Key Retrieval");

        assertServes(account, fastOnly, protection);
        assertServes(account, fastOnly);
        assertDenied(proxy.as(user, "wrong"), protection);
    }

    @ParameterizedTest
    @CsvSource({"client_by_rsa, DISABLED", "client_by_tls, REQUIRED"})
    void theMysqlClientCompletesFullAuthentication(String user, String mode) {
        assertClientServed(proxy.as(user, PASSWORD), "--ssl-mode=" + mode);
    }

    @ParameterizedTest
    @CsvSource({
        "plain, wrong",
        "plain, ''",
        "legacy, wrong",
        "salted, wrong",
        "PLAIN, " + PASSWORD,
        "nobody, " + PASSWORD,
        "root, ''",
        "demo, demo"
    })
    void deniesUnknownUsersAndWrongPasswords(String user, String password) {
        assertDenied(proxy.as(user, password), "sslMode=DISABLED");
        assertDenied(proxy.as(user, password), "sslMode=REQUIRED");
        assertDenied(proxy.as(user, password), "defaultAuthenticationPlugin=mysql_native_password");
    }

    @Test
    void theBackendsAccountIsNoUserOfTheProxy() {
        Endpoint backend = CLUSTER.shardServers().getFirst().endpoint();

        assertDenied(proxy.as(backend.user(), backend.password()));
    }

    @Test
    void presentsTheConfiguredCertificate() throws SQLException {
        assertServes(proxy, certificate.verifyingOptions());
        assertClientServed(proxy, "--ssl-mode=VERIFY_IDENTITY", "--ssl-ca=" + certificate.certificate());
    }

    @Test
    void refusesPlainConnectionsWhereTlsIsRequired() throws SQLException {
        Endpoint strict = CLUSTER.startProxy(withTls().set("tls.required", true));

        assertServes(strict, "sslMode=REQUIRED");
        assertThat(MysqlClient.run(strict, COUNT, "--ssl-mode=DISABLED").text()).startsWith("ERROR 3159");
    }

    @ParameterizedTest
    @CsvSource({"TLSv1.2, ECDHE-RSA-AES128-GCM-SHA256", "TLSv1.3, TLS_AES_128_GCM_SHA256"})
    void statusNamesTheClientsCipher(String version, String cipher) {
        String choice = (version.equals("TLSv1.2") ? "--ssl-cipher=" : "--tls-ciphersuites=") + cipher;
        assertThat(MysqlClient.run(
                                proxy,
                                "SHOW STATUS LIKE 'Ssl%'",
                                "--ssl-mode=REQUIRED",
                                "--tls-version=" + version,
                                choice)
                        .successText())
                .contains(cipher, version);
    }

    private static ConfigFile withTls() {
        return CLUSTER.config()
                .set("tls.certificate", certificate.certificate().toString())
                .set("tls.key", certificate.key().toString());
    }

    private static String hashByMysql(String plugin, String expression) {
        Endpoint mysql = CLUSTER.reference();
        mysql.execute("", "CREATE USER hashed IDENTIFIED WITH " + plugin + " BY '" + PASSWORD + "'");
        String hash = mysql.column("", "SELECT " + expression + " FROM mysql.user WHERE user = 'hashed'")
                .getFirst();
        mysql.execute("", "DROP USER hashed");
        return hash;
    }

    private static void assertServes(Endpoint account, String... options) throws SQLException {
        try (Connection connection = account.connect("logins", options);
                Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery(COUNT)) {
            assertThat(rows.next()).isTrue();
            assertThat(rows.getInt(1)).isEqualTo(2);
        }
    }

    private static void assertClientServed(Endpoint account, String... options) {
        assertThat(MysqlClient.run(account, "USE logins; " + COUNT, options).successText())
                .isEqualTo("2\n");
    }

    private static void assertDenied(Endpoint account, String... options) {
        assertThatExceptionOfType(SQLException.class)
                .isThrownBy(() -> account.connect("logins", options))
                .withMessageStartingWith("Access denied for user '" + account.user() + "'")
                .extracting(SQLException::getErrorCode, SQLException::getSQLState)
                .containsExactly(1045, "28000");
    }
}
