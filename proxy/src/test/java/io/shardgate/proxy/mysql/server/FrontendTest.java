package io.shardgate.proxy.mysql.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.mysql.cj.jdbc.JdbcConnection;
import io.netty.channel.EventLoopGroup;
import io.shardgate.proxy.mysql.net.Transport;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class FrontendTest {
    // Both are MySQL's hashes of "secret".
    private static final String NATIVE_HASH = "*14E65567ABDB5135D0CFD9A70B3032C179A49EE7";
    private static final String SHA2_HASH = "0x24412430303524686E4051481A7F4909521C7105305266443F7269425366516C654A"
            + "2E67644C66446557586E764E79357A762F383831794D556742495755517153334A724735";
    private static final Map<String, Credential> USERS = Map.of(
            "plain", Credential.ofPassword("secret"),
            "native", Credential.ofHash(NATIVE_HASH),
            "sha2", Credential.ofHash(SHA2_HASH));

    private final EventLoopGroup loops = Transport.newEventLoops(1);
    private Frontend frontend = listen(100);

    @AfterEach
    void stop() {
        frontend.close();
        loops.shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly();
    }

    @Test
    void everyKindOfCredentialAdmitsItsPasswordAlone() throws SQLException {
        for (String plugin : List.of("caching_sha2_password", "mysql_native_password")) {
            String option = "defaultAuthenticationPlugin=" + plugin;
            for (String user : USERS.keySet()) {
                assertRefused(1045, () -> connect(user, "wrong", option));
                assertRefused(1045, () -> connect(user, "", option));
                try (Connection connection = connect(user, "secret", option)) {
                    assertThat(userOf(connection)).isEqualTo(user);
                }
            }
            assertRefused(1045, () -> connect("nobody", "secret", option));
        }
    }

    @Test
    void changingUserChecksThePasswordAndOpensANewSession() throws SQLException {
        try (Connection connection = connect("plain", "secret", "")) {
            JdbcConnection driver = connection.unwrap(JdbcConnection.class);
            driver.changeUser("native", "secret");
            assertThat(userOf(connection)).isEqualTo("native");
            assertRefused(1045, () -> driver.changeUser("plain", "wrong"));
            assertThat(connection.isValid(5)).isFalse();
        }
    }

    @Test
    void aCursorIsFetchedBetweenOtherCommandsAndIsBounded() throws SQLException {
        try (Connection connection = connect("plain", "secret", "useCursorFetch=true");
                PreparedStatement statement = connection.prepareStatement("SELECT ?")) {
            statement.setFetchSize(5000);
            statement.setInt(1, 20_000);
            ResultSet rows = statement.executeQuery();
            assertThat(userOf(connection)).isEqualTo("plain");
            for (int i = 0; i < 20_000; i++) {
                assertThat(rows.next()).isTrue();
                assertThat(rows.getInt(1)).isEqualTo(i);
            }
            assertThat(rows.next()).isFalse();
            statement.setInt(1, 100_000);
            assertRefused(1114, statement::executeQuery);
        }
    }

    @Test
    void limitsAreRefusedWithMysqlsErrors() throws SQLException {
        frontend.close();
        frontend = listen(1);
        try (Connection connection =
                connect("plain", "secret", "useServerPrepStmts=true&emulateUnsupportedPstmts=false")) {
            assertRefused(1040, () -> connect("plain", "secret", ""));
            connection.prepareStatement("SELECT ?").close();
            connection.prepareStatement("SELECT ?");
            assertRefused(1461, () -> connection.prepareStatement("SELECT ?"));
            assertRefused(1153, () -> connection.createStatement().execute("SELECT " + "1".repeat(200_000)));
        }
    }

    @Test
    void aBugIsAnInternalErrorThatKeepsTheConnection() throws SQLException {
        try (Connection connection = connect("plain", "secret", "")) {
            assertThatThrownBy(() -> connection.createStatement().execute("SELECT bug"))
                    .hasMessage("Internal error: java.lang.IllegalStateException");
            assertThat(userOf(connection)).isEqualTo("plain");
        }
    }

    @Test
    void textThatIsNoHashIsRefusedWithoutBeingQuoted() {
        assertThatThrownBy(() -> Credential.ofHash("secret"))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageNotContaining("secret");
    }

    private Frontend listen(int maxConnections) {
        Duration minute = Duration.ofMinutes(1);
        FrontendSettings settings = new FrontendSettings(
                new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
                USERS,
                null,
                maxConnections,
                100_000,
                minute,
                minute,
                1,
                1_000_000);
        try {
            return Frontend.bind(settings, loops, () -> "8.4.0", CountingSession::new);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private Connection connect(String user, String password, String options) throws SQLException {
        String url = "jdbc:mysql://localhost:" + frontend.address().getPort()
                + "/?allowPublicKeyRetrieval=true&socketTimeout=30000&";
        return DriverManager.getConnection(url + options, user, password);
    }

    private static String userOf(Connection connection) throws SQLException {
        try (ResultSet rows = connection.createStatement().executeQuery("SELECT user")) {
            assertThat(rows.next()).isTrue();
            return rows.getString(1);
        }
    }

    private static void assertRefused(int code, ThrowingCallable action) {
        assertThatThrownBy(action)
                .isInstanceOfSatisfying(
                        SQLException.class,
                        e -> assertThat(e.getErrorCode()).as(e.getMessage()).isEqualTo(code));
    }
}
