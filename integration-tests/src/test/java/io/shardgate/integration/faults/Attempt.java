package io.shardgate.integration.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.rig.Endpoint;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;

/** A client with one statement running in the background. It reads rows as they come, and stays until closed. */
final class Attempt implements AutoCloseable {
    private final Connection connection;
    private final String sql;
    private final AtomicLong rows = new AtomicLong();
    private final CompletableFuture<Void> end = new CompletableFuture<>();

    /** How the statement is sent, as Connector/J's options and fetch size. */
    enum Protocol {
        TEXT("useServerPrepStmts=false", Integer.MIN_VALUE),
        BINARY("useServerPrepStmts=true", Integer.MIN_VALUE),
        CURSOR("useCursorFetch=true", 10);

        final String option;
        final int fetchSize;

        Protocol(String option, int fetchSize) {
            this.option = option;
            this.fetchSize = fetchSize;
        }
    }

    private final Protocol protocol;

    Attempt(Endpoint proxy, String keyspace, Protocol protocol, String sql) throws SQLException {
        this.connection = proxy.connect(keyspace, protocol.option, "netTimeoutForStreamingResults=0");
        this.protocol = protocol;
        this.sql = sql;
    }

    /** Runs these first, and waits for them. */
    Attempt after(String... statements) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            for (String earlier : statements) {
                statement.execute(earlier);
            }
        }
        return this;
    }

    Attempt start() {
        Thread.startVirtualThread(() -> {
            try {
                run();
                end.complete(null);
            } catch (SQLException e) {
                end.completeExceptionally(e);
            }
        });
        return this;
    }

    private void run() throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            statement.setFetchSize(protocol.fetchSize);
            if (statement.execute()) {
                ResultSet result = statement.getResultSet();
                while (result.next()) {
                    rows.incrementAndGet();
                }
            }
        }
    }

    long rows() {
        return rows.get();
    }

    boolean hasEnded() {
        return end.isDone();
    }

    /** The statement ends with such an error, and the session goes on. */
    void assertFails(String messagePattern) throws SQLException {
        assertThat(end)
                .as("%s", this)
                .failsWithin(Duration.ofSeconds(20))
                .withThrowableThat()
                .havingCause()
                .withMessageMatching(messagePattern);
        assertThat(connection.isValid(10)).as("the session of %s", this).isTrue();
    }

    /** Drops the socket without a word. */
    @Override
    public void close() throws SQLException {
        connection.abort(Runnable::run);
    }

    @Override
    public String toString() {
        return protocol + " " + sql;
    }
}
