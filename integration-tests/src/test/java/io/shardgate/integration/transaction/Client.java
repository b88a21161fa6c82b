package io.shardgate.integration.transaction;

import io.shardgate.integration.rig.Endpoint;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** One connection whose statements can run in the background. Errors are thrown as {@link Refused}. */
public final class Client implements AutoCloseable {
    private final Connection connection;

    public static final class Refused extends RuntimeException {
        private static final long serialVersionUID = 1L;

        public final int number;

        Refused(SQLException cause) {
            super(cause.getMessage(), cause);
            number = cause.getErrorCode();
        }
    }

    public Client(Endpoint endpoint, String database, String... options) {
        try {
            connection = endpoint.connect(database, options);
        } catch (SQLException e) {
            throw new Refused(e);
        }
    }

    public Client run(String... statements) {
        for (String sql : statements) {
            rows(sql);
        }
        return this;
    }

    public String value(String sql) {
        return rows(sql).getFirst().getFirst();
    }

    public long number(String sql) {
        return Long.parseLong(value(sql));
    }

    public List<List<String>> rows(String sql) {
        try (Statement statement = connection.createStatement()) {
            List<List<String>> rows = new ArrayList<>();
            if (statement.execute(sql)) {
                ResultSet result = statement.getResultSet();
                while (result.next()) {
                    List<String> row = new ArrayList<>();
                    for (int column = 1; column <= result.getMetaData().getColumnCount(); column++) {
                        row.add(result.getString(column));
                    }
                    rows.add(row);
                }
            }
            return rows;
        } catch (SQLException e) {
            throw new Refused(e);
        }
    }

    /** The statement's error number, or 0. */
    public int outcome(String sql) {
        try {
            run(sql);
            return 0;
        } catch (Refused e) {
            return e.number;
        }
    }

    public CompletableFuture<Integer> start(String sql) {
        return CompletableFuture.supplyAsync(() -> outcome(sql), task -> new Thread(task).start())
                .orTimeout(40, TimeUnit.SECONDS);
    }

    /** Drops the socket without a word. */
    void vanish() throws SQLException {
        connection.abort(Runnable::run);
    }

    @Override
    public void close() {
        try {
            connection.close();
        } catch (SQLException e) {
            throw new Refused(e);
        }
    }
}
