package io.shardgate.integration.benchmark;

import com.mysql.cj.jdbc.JdbcStatement;
import java.io.ByteArrayInputStream;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.Map;

/** One Connector/J connection that puts load on a path, with values in the text or as parameters. */
final class Client implements AutoCloseable {
    private final Target target;
    private final Connection connection;
    private final Map<String, PreparedStatement> statements = new HashMap<>();

    Client(Target target, boolean prepared) throws SQLException {
        this.target = target;
        connection = target.endpoint()
                .connect(
                        target.database(),
                        "useServerPrepStmts=" + prepared,
                        "emulateUnsupportedPstmts=false",
                        "useLocalSessionState=true",
                        "allowLoadLocalInfile=true",
                        "socketTimeout=600000");
    }

    Target target() {
        return target;
    }

    /** Runs a statement that is prepared at most once, and returns how many rows it gave or changed. */
    long run(String sql, Object... values) throws SQLException {
        return rowsOf(bound(sql, values));
    }

    /** As {@link #run}, holding one row at a time. */
    long stream(String sql) throws SQLException {
        PreparedStatement statement = bound(sql);
        statement.setFetchSize(Integer.MIN_VALUE);
        return rowsOf(statement);
    }

    /** As {@link #run}, for a statement that won't come again. */
    long runOnce(String sql) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            return rowsOf(statement);
        }
    }

    /** For what is never prepared, such as BEGIN. */
    void execute(String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }

    long load(String table, byte[] file) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.unwrap(JdbcStatement.class).setLocalInfileInputStream(new ByteArrayInputStream(file));
            return statement.executeLargeUpdate("LOAD DATA LOCAL INFILE 'rows.tsv' INTO TABLE " + table);
        }
    }

    @Override
    public void close() throws SQLException {
        connection.close();
    }

    private PreparedStatement bound(String sql, Object... values) throws SQLException {
        PreparedStatement statement = statements.get(sql);
        if (statement == null) {
            statement = connection.prepareStatement(sql);
            statements.put(sql, statement);
        }
        for (int index = 0; index < values.length; index++) {
            statement.setObject(index + 1, values[index]);
        }
        return statement;
    }

    private static long rowsOf(PreparedStatement statement) throws SQLException {
        if (!statement.execute()) {
            return statement.getLargeUpdateCount();
        }
        try (ResultSet rows = statement.getResultSet()) {
            long count = 0;
            while (rows.next()) {
                count++;
            }
            return count;
        }
    }
}
