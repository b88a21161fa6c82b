package io.shardgate.integration.soak;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** One connection of the client with this {@code number}. See {@link Proxy#run} for {@code proxyRun}. */
record Session(int number, int proxyRun, Connection connection, Random random) {
    private static final int OUTCOME_UNKNOWN = 1180;

    /** After any other error of COMMIT, nothing may be committed. */
    static boolean leavesOutcomeUnknown(SQLException error) {
        return error.getErrorCode() == OUTCOME_UNKNOWN || error.getErrorCode() == 0;
    }

    /** One shard commits a write in autocommit by itself, so the write may have happened although its reply was lost. */
    static boolean leavesAutocommitUnknown(SQLException error) {
        String message = String.valueOf(error.getMessage());
        return leavesOutcomeUnknown(error)
                || (message.contains("is unavailable") && !message.contains("was rolled back"));
    }

    void begin(String isolationLevel, String start) throws SQLException {
        run("SET TRANSACTION ISOLATION LEVEL " + isolationLevel);
        run(start);
    }

    /** Sends text. Returns the rows, if there are any, whose values must be integers. */
    List<long[]> run(String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            return statement.execute(sql) ? rows(statement.getResultSet()) : List.of();
        }
    }

    long value(String sql) throws SQLException {
        return run(sql).getFirst()[0];
    }

    /** A fetch size above 0 opens a cursor. */
    List<long[]> prepared(String sql, long parameter, int fetchSize) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            statement.setLong(1, parameter);
            statement.setFetchSize(fetchSize);
            return rows(statement.executeQuery());
        }
    }

    void rollBackOrLeave() {
        try {
            run("ROLLBACK");
        } catch (SQLException interruptedOrClosed) {
            vanish();
        }
    }

    /** Drops the socket without a word. */
    void vanish() {
        try {
            connection.abort(Runnable::run);
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    private static List<long[]> rows(ResultSet result) throws SQLException {
        List<long[]> rows = new ArrayList<>();
        while (result.next()) {
            long[] row = new long[result.getMetaData().getColumnCount()];
            for (int column = 0; column < row.length; column++) {
                row[column] = result.getLong(column + 1);
            }
            rows.add(row);
        }
        return rows;
    }
}
