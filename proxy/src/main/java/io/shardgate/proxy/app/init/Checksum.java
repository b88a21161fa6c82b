package io.shardgate.proxy.app.init;

import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.execution.rows.ExactValues;
import io.shardgate.routing.plan.ValueKind;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.semantics.catalog.TableSchema;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.support.Lists;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;

/** A table's row count and the sum of its rows' hashes. Both add up across shards, in any order of rows. */
record Checksum(long rows, BigInteger sum) {
    static final Checksum EMPTY = new Checksum(0, BigInteger.ZERO);

    /** Computed inside MySQL, so no rows cross the network. */
    static Checksum of(Connection connection, String database, TableSchema table) throws SQLException {
        Jdbc.execute(connection, "SET time_zone = '+00:00', sql_mode = ''");
        String cells = Lists.join(", ", table.columns(), Checksum::cell);
        String from = SqlTemplate.quote(database, table.name().name());
        String hash = "CAST(CONV(LEFT(SHA2(CONCAT_WS(',', " + cells + "), 256), 16), 16, 10) AS UNSIGNED)";
        String sql = "SELECT COUNT(*), IFNULL(SUM(" + hash + "), 0) FROM " + from;
        return Jdbc.firstRow(connection, sql, Checksum::read);
    }

    Checksum plus(Checksum other) {
        return new Checksum(rows + other.rows, sum.add(other.sum));
    }

    private static Checksum read(ResultSet row) throws SQLException {
        return new Checksum(row.getLong(1), row.getBigDecimal(2).toBigInteger());
    }

    /** Hex-encodes the cell, so that no value can be confused with the NULL marker or the separator. */
    private static String cell(ColumnSchema column) {
        String name = SqlTemplate.quote(column.name());
        String type = column.type().dataType();
        // Plain text would lose precision: FLOAT prints only six digits, and CAST truncates a DOUBLE.
        String bytes = ValueKind.of(column.type()) == ValueKind.FLOATING
                ? ExactValues.select(name, column.type())
                : "CAST(" + name + " AS BINARY)";
        // Long values are hashed, because HEX() returns NULL if its result exceeds max_allowed_packet.
        boolean mayBeLong = type.matches(".*(text|blob|json|geom|polygon|linestring|multipoint).*");
        return (mayBeLong ? "IFNULL(SHA2(%s, 256), '-')" : "IFNULL(HEX(%s), '-')").formatted(bytes);
    }
}
