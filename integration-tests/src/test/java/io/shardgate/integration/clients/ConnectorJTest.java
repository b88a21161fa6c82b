package io.shardgate.integration.clients;

import static org.assertj.core.api.Assertions.assertThat;

import com.mysql.cj.jdbc.ServerPreparedStatement;
import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Twin;
import io.shardgate.integration.rig.Endpoint;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.LocalDateTime;
import java.util.List;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Connector/J with its own defaults, as an application has it. */
class ConnectorJTest {
    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(
            Keyspace.hashedById("application", "account")
                    .with(
                            "CREATE TABLE account (id BIGINT PRIMARY KEY, owner VARCHAR(30), balance DECIMAL(9, 2), opened DATETIME(3))"));

    @ParameterizedTest
    @CsvSource({"false, false", "false, true", "true, false", "true, true"})
    void runsBatchesAndTransactionsOnFourShards(boolean serverPrepared, boolean rewriteBatches, Twin twin)
            throws SQLException {
        for (Endpoint endpoint : List.of(CLUSTER.reference(), CLUSTER.proxy())) {
            endpoint.execute("application", "DELETE FROM account");
            try (Connection connection = endpoint.connect(
                    "application",
                    "useServerPrepStmts=" + serverPrepared,
                    "rewriteBatchedStatements=" + rewriteBatches)) {
                connection.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
                connection.setAutoCommit(false);
                openAccounts(connection, serverPrepared);
                connection.commit();
                payInterest(connection);
                connection.rollback();
                payInterest(connection);
                connection.commit();
                assertThat(balanceOf(connection, 4)).isEqualTo(new BigDecimal("5.50"));
                assertThat(connection.getTransactionIsolation()).isEqualTo(Connection.TRANSACTION_READ_COMMITTED);
            }
        }

        assertThat(twin.assertSame("SELECT * FROM account").rows()).hasSize(100);
        assertThat(CLUSTER.shardsWithRows("application", "SELECT 1 FROM account"))
                .hasSize(4);
    }

    private static void openAccounts(Connection connection, boolean serverPrepared) throws SQLException {
        try (PreparedStatement insert = connection.prepareStatement("INSERT INTO account VALUES (?, ?, ?, ?)")) {
            // Connector/J falls back to preparing by itself, silently, when the server refuses.
            assertThat(insert instanceof ServerPreparedStatement).isEqualTo(serverPrepared);
            for (int id = 1; id <= 100; id++) {
                insert.setLong(1, id);
                insert.setString(2, "O'Neill \\ " + id);
                insert.setBigDecimal(3, BigDecimal.valueOf(id));
                insert.setObject(4, LocalDateTime.of(2024, 1, 1, 12, 0, 0, id * 1_000_000));
                insert.addBatch();
            }
            assertThat(insert.executeBatch()).hasSize(100);
        }
    }

    private static void payInterest(Connection connection) throws SQLException {
        try (PreparedStatement update =
                connection.prepareStatement("UPDATE account SET balance = balance + ? WHERE id = ?")) {
            for (int id = 1; id <= 10; id++) {
                update.setBigDecimal(1, new BigDecimal("1.50"));
                update.setLong(2, id);
                update.addBatch();
            }
            assertThat(update.executeBatch()).hasSize(10).containsOnly(1);
        }
    }

    private static BigDecimal balanceOf(Connection connection, long id) throws SQLException {
        try (PreparedStatement select = connection.prepareStatement("SELECT balance FROM account WHERE id = ?")) {
            select.setLong(1, id);
            try (ResultSet rows = select.executeQuery()) {
                assertThat(rows.next()).isTrue();
                return rows.getBigDecimal("balance");
            }
        }
    }
}
