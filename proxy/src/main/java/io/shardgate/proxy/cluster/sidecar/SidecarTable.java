package io.shardgate.proxy.cluster.sidecar;

import static java.util.stream.Collectors.joining;

import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.config.Topology;
import io.shardgate.routing.error.MysqlErrors;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A table in the sidecar database. Each migration adds a marker, a named CHECK constraint that checks nothing, in the
 * same atomic ALTER TABLE. MySQL refuses a second constraint of one name, so a migration runs exactly once, with no
 * lock, however many proxies start together or die.
 *
 * @param columns the columns and keys of the latest version
 * @param migrations clauses of ALTER TABLE, oldest first; the first leads from version 1 to version 2
 */
public record SidecarTable(String name, String columns, List<String> migrations) {
    private static final String VERSION = """
            SELECT 1 + (SELECT COUNT(*) FROM information_schema.TABLE_CONSTRAINTS
                        WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ? AND CONSTRAINT_NAME LIKE CONCAT(TABLE_NAME, '_version_%'))
            FROM information_schema.TABLES WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ?""";

    /** 0 if the table is missing. */
    public int version(Connection connection) throws SQLException {
        List<String> found =
                Jdbc.firstColumn(connection, VERSION, Topology.OWN_DATABASE, name, Topology.OWN_DATABASE, name);
        return found.isEmpty() ? 0 : Integer.parseInt(found.getFirst());
    }

    /** Creates the table or brings it up to date. A current table takes no write, so the server may be read-only. */
    public void migrate(Connection connection) throws SQLException {
        int latest = migrations.size() + 1;
        for (int version = version(connection); version < latest; version = version(connection)) {
            try {
                executeDdl(connection, version == 0 ? create(latest) : alter(version + 1));
            } catch (SQLException e) {
                // The failure is harmless if another proxy has taken this step.
                if (connection.isClosed() || version(connection) <= version) {
                    throw e;
                }
            }
        }
    }

    /** Runs a query of this table. A missing table has no rows. */
    public <T> List<T> read(Connection connection, String sql, List<String> parameters, Jdbc.RowReader<T> reader)
            throws SQLException {
        try {
            return Jdbc.query(connection, sql, parameters, reader);
        } catch (SQLException e) {
            if (e.getErrorCode() == MysqlErrors.NO_SUCH_DATABASE || e.getErrorCode() == MysqlErrors.NO_SUCH_TABLE) {
                return List.of();
            }
            throw e;
        }
    }

    /** Runs a write, creating the table if it is missing. DDL ends a transaction, so this must be the transaction's first write. */
    public int write(Connection connection, String sql, List<String> parameters) throws SQLException {
        try {
            return update(connection, sql, parameters);
        } catch (SQLException e) {
            if (e.getErrorCode() != MysqlErrors.NO_SUCH_TABLE) {
                throw e;
            }
            migrate(connection);
            return update(connection, sql, parameters);
        }
    }

    @Override
    public String toString() {
        return Topology.OWN_DATABASE + "." + name;
    }

    private static int update(Connection connection, String sql, List<String> parameters) throws SQLException {
        try {
            return Jdbc.update(connection, sql, parameters);
        } catch (SQLException e) {
            if (e.getErrorCode() != MysqlErrors.NEEDS_ROW_LOGGING) {
                throw e;
            }
            // A lone shard may log by statement, which rules out READ COMMITTED. The pool restores that level.
            Jdbc.execute(connection, "ROLLBACK");
            connection.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
            return Jdbc.update(connection, sql, parameters);
        }
    }

    /** A waiting ALTER blocks all use of its table, and so perhaps all commits. */
    private static void executeDdl(Connection connection, String sql) throws SQLException {
        Jdbc.execute(connection, "SET lock_wait_timeout = 5");
        try {
            Jdbc.execute(connection, sql);
        } finally {
            if (!connection.isClosed()) {
                Jdbc.execute(connection, "SET lock_wait_timeout = DEFAULT");
            }
        }
    }

    private String create(int latest) {
        String markers = IntStream.rangeClosed(2, latest)
                .mapToObj(version -> ", " + marker(version))
                .collect(joining());
        return "CREATE TABLE %s (%s%s) ENGINE = InnoDB CHARSET = utf8mb4".formatted(this, columns, markers);
    }

    private String alter(int version) {
        return "ALTER TABLE %s %s, ADD %s".formatted(this, migrations.get(version - 2), marker(version));
    }

    private String marker(int version) {
        return "CONSTRAINT %s_version_%d CHECK (TRUE) NOT ENFORCED".formatted(name, version);
    }
}
