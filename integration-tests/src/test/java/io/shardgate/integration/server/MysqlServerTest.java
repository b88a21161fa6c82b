package io.shardgate.integration.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardgate.integration.rig.OpenWork;
import io.shardgate.integration.rig.Polling;
import java.net.SocketTimeoutException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class MysqlServerTest {
    @AutoClose
    private static final MysqlServer SERVER = Servers.startDurable();

    @Test
    void keepsItsAddressAndCommittedRowsAcrossACrash() throws SQLException {
        SERVER.endpoint()
                .execute("", "CREATE DATABASE crash", "CREATE TABLE crash.t (id INT)", "INSERT crash.t VALUE (1)");
        try (Connection connection = SERVER.endpoint().connect("crash");
                Statement statement = connection.createStatement()) {
            statement.execute("BEGIN");
            statement.execute("INSERT t VALUE (2)");
            assertThat(OpenWork.transactions(SERVER.endpoint())).hasSize(1);

            SERVER.kill();
            assertThat(SERVER.endpoint().acceptsLogin()).isFalse();
        }
        SERVER.restart();

        assertThat(SERVER.endpoint().column("crash", "SELECT id FROM t")).containsExactly("1");
        assertThat(OpenWork.transactions(SERVER.endpoint())).isEmpty();
    }

    @Test
    void answersNothingWhileFrozenAndKeepsItsSessions() throws SQLException {
        try (Connection idle = SERVER.endpoint().connect("")) {
            SERVER.freeze();
            try {
                assertThatThrownBy(() -> SERVER.endpoint().connect("", "connectTimeout=500", "socketTimeout=500"))
                        .hasRootCauseInstanceOf(SocketTimeoutException.class);
            } finally {
                SERVER.thaw();
            }
            assertThat(idle.isValid(30)).isTrue();
        }
    }

    @Test
    void replicaFollowsItsSourceAlsoAfterACrash() {
        SERVER.endpoint().execute("", "CREATE DATABASE copied", "CREATE TABLE copied.t (id INT PRIMARY KEY)");
        try (MysqlServer replica = Servers.startDurable()) {
            replica.replicate(SERVER);
            SERVER.endpoint().execute("copied", "INSERT t VALUE (1)");
            awaitCatchUp(replica);
            assertThatThrownBy(() -> replica.endpoint().execute("copied", "INSERT t VALUE (3)"))
                    .hasMessageContaining("read-only");

            replica.kill();
            SERVER.endpoint().execute("copied", "INSERT t VALUE (2)");
            replica.restart();
            awaitCatchUp(replica);

            assertThat(replica.endpoint().column("copied", "SELECT id FROM t")).containsExactly("1", "2");
        }
    }

    private static void awaitCatchUp(MysqlServer replica) {
        String executed = "SELECT @@gtid_executed";
        assertThat(Polling.until(
                        () -> replica.endpoint()
                                .column("", executed)
                                .equals(SERVER.endpoint().column("", executed)),
                        Duration.ofSeconds(60)))
                .as("the replica caught up")
                .isTrue();
    }
}
