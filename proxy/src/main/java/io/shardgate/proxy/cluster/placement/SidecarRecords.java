package io.shardgate.proxy.cluster.placement;

import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.routing.error.MysqlErrors;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/** Reads and writes those of the proxy's tables that come into being with their first row. */
final class SidecarRecords {

    private SidecarRecords() {}

    static <T> List<T> read(Connection connection, String sql, Jdbc.RowReader<T> reader) throws SQLException {
        try {
            return Jdbc.query(connection, sql, List.of(), reader);
        } catch (SQLException e) {
            if (e.getErrorCode() == MysqlErrors.NO_SUCH_DATABASE || e.getErrorCode() == MysqlErrors.NO_SUCH_TABLE) {
                return List.of();
            }
            throw e;
        }
    }

    static void write(Connection connection, String definition, String sql, List<String> values) throws SQLException {
        allowStatementLogging(connection);
        try {
            Jdbc.update(connection, sql, values);
        } catch (SQLException e) {
            if (e.getErrorCode() != MysqlErrors.NO_SUCH_TABLE) {
                throw e;
            }
            Jdbc.execute(connection, definition);
            Jdbc.update(connection, sql, values);
        }
    }

    /** A deployment of one shard may run under binlog_format=STATEMENT. The pool restores its own level. */
    static void allowStatementLogging(Connection connection) throws SQLException {
        if (Jdbc.firstColumn(connection, "SELECT @@binlog_format").contains("STATEMENT")) {
            connection.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
        }
    }
}
