package io.shardgate.proxy.app.init;

import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.execution.rows.ExactValues;
import io.shardgate.routing.plan.ValueKind;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.semantics.catalog.TableSchema;
import io.shardgate.routing.sql.splice.SqlTemplate;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Collectors;

/** A table's row count and the sum of its rows' hashes. Both add up across shards, in any order of rows. */
record Checksum(long rows, BigInteger sum) {
    static final Checksum EMPTY = new Checksum(0, BigInteger.ZERO);

    /** MySQL does the work, so no row travels. */
    static Checksum of(Connection connection, String database, TableSchema table) throws SQLException {
        Jdbc.execute(connection, "SET time_zone = '+00:00', sql_mode = ''");
        String cells = table.columns().stream().map(Checksum::cell).collect(Collectors.joining(", "));
        String sql =
                "SELECT COUNT(*), IFNULL(SUM(CAST(CONV(LEFT(SHA2(CONCAT_WS(',', %s), 256), 16), 16, 10) AS UNSIGNED)), 0) FROM %s.%s"
                        .formatted(
                                cells,
                                SqlTemplate.quote(database),
                                SqlTemplate.quote(table.name().name()));
        return Jdbc.query(connection, sql, List.of(), Checksum::read).getFirst();
    }

    Checksum plus(Checksum other) {
        return new Checksum(rows + other.rows, sum.add(other.sum));
    }

    private static Checksum read(ResultSet row) throws SQLException {
        return new Checksum(row.getLong(1), row.getBigDecimal(2).toBigInteger());
    }

    /** Hex digits, so that neither NULL nor the end of a cell can be mistaken for a value. */
    private static String cell(ColumnSchema column) {
        String name = SqlTemplate.quote(column.name());
        String type = column.type().dataType();
        // A FLOAT prints six digits and holds more, and a cast cuts a DOUBLE's text short.
        String bytes = ValueKind.of(column.type()) == ValueKind.FLOATING
                ? ExactValues.select(name, column.type())
                : "CAST(" + name + " AS BINARY)";
        // Past max_allowed_packet, a function of strings gives NULL.
        boolean mayBeLong = type.matches(".*(text|blob|json|geom|polygon|linestring|multipoint).*");
        return (mayBeLong ? "IFNULL(SHA2(%s, 256), '-')" : "IFNULL(HEX(%s), '-')").formatted(bytes);
    }
}
