package io.shardgate.proxy.cluster.jdbc;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.Shard;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Helpers that run SQL on a JDBC connection and describe its failures. */
public final class Jdbc {
    private Jdbc() {}

    public interface RowConsumer {
        void accept(ResultSet row) throws SQLException;
    }

    public interface RowReader<T> {
        T read(ResultSet row) throws SQLException;
    }

    public static <T> List<T> query(Connection connection, String sql, List<String> parameters, RowReader<T> reader)
            throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            bind(statement, parameters);
            try (ResultSet rows = statement.executeQuery()) {
                List<T> result = new ArrayList<>();
                while (rows.next()) {
                    result.add(reader.read(rows));
                }
                return result;
            }
        }
    }

    public static <T> List<T> query(Connection connection, String sql, RowReader<T> reader) throws SQLException {
        return query(connection, sql, List.of(), reader);
    }

    /** Leaves out the rows for which the reader gives nothing. */
    public static <T> List<T> select(Connection connection, String sql, RowReader<Optional<T>> reader)
            throws SQLException {
        return Lists.flatMap(query(connection, sql, reader), Optional::stream);
    }

    /** Streams the rows of a query that may be too large for memory. */
    public static void scan(Connection connection, String sql, RowConsumer each) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.setEscapeProcessing(false);
            // Makes Connector/J stream the rows instead of buffering them.
            statement.setFetchSize(Integer.MIN_VALUE);
            try (ResultSet row = statement.executeQuery(sql)) {
                while (row.next()) {
                    each.accept(row);
                }
            }
        }
    }

    /** For a query that always returns a row. */
    public static <T> T firstRow(Connection connection, String sql, RowReader<T> reader) throws SQLException {
        return query(connection, sql, reader).getFirst();
    }

    public static List<String> firstColumn(Connection connection, String sql, String... parameters)
            throws SQLException {
        return query(connection, sql, List.of(parameters), row -> row.getString(1));
    }

    /** For a query that always returns one value. */
    public static String value(Connection connection, String sql) throws SQLException {
        return firstColumn(connection, sql).getFirst();
    }

    public static boolean holds(Connection connection, String condition) throws SQLException {
        return firstColumn(connection, "SELECT " + condition).contains("1");
    }

    public static boolean isReadOnly(Connection connection) throws SQLException {
        return holds(connection, "@@global.read_only OR @@global.innodb_read_only");
    }

    public static void execute(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.setEscapeProcessing(false);
            statement.execute(sql);
        }
    }

    public static int update(Connection connection, String sql, List<String> parameters) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            bind(statement, parameters);
            return statement.executeUpdate();
        }
    }

    private static void bind(PreparedStatement statement, List<String> parameters) throws SQLException {
        for (int index = 0; index < parameters.size(); index++) {
            statement.setString(index + 1, parameters.get(index));
        }
    }

    public static SqlError failure(Shard shard, SQLException cause) {
        return ErrorCode.SHARD_UNAVAILABLE.error(shard, reason(cause));
    }

    /** The innermost cause, such as "Connection refused", which driver and pool wrap in vaguer words. */
    public static String reason(Throwable failure) {
        Throwable cause = rootCause(failure);
        return cause.getMessage() != null ? cause.getMessage() : cause.toString();
    }

    public static Throwable rootCause(Throwable failure) {
        Throwable cause = failure.getCause();
        return cause == null ? failure : rootCause(cause);
    }
}
