package io.shardgate.proxy.app.init;

import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.cluster.schema.SchemaReader;
import io.shardgate.proxy.config.Address;
import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.mysql.client.BackendTls;
import io.shardgate.routing.semantics.catalog.TableSchema;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The database that is to be sharded. It is only ever read. */
public record SourceDatabase(Server server, String database) {
    private static final int MYSQL_PORT = 3306;
    private static final Pattern FORMAT = Pattern.compile("(?:mysql://)?([^:/]+)@([^@/]+)/(.+)");
    private static final Duration TIMEOUT = Duration.ofSeconds(10);
    private static final Duration QUERY_TIMEOUT = Duration.ofDays(20);

    /** Parses {@code user@host:port/database}. Errors never quote the text, which may contain a password. */
    public static SourceDatabase parse(String text, String password, BackendTls tls) {
        Matcher parts = FORMAT.matcher(text);
        if (!parts.matches()) {
            throw new IllegalArgumentException("the source must be USER@HOST:PORT/DATABASE, without a password");
        }
        return new SourceDatabase(new Server(address(parts.group(2)), parts.group(1), password, tls), parts.group(3));
    }

    public static Address address(String text) {
        return Address.parse(text, MYSQL_PORT);
    }

    /** For queries that read whole tables, and so may take hours. */
    static ControlPools longQueryPools() {
        return new ControlPools(
                new Config.Control(1, TIMEOUT, QUERY_TIMEOUT, TIMEOUT, TIMEOUT, TIMEOUT, TIMEOUT, TIMEOUT));
    }

    /** The database's tables and views by name, as if they belonged to the keyspace. */
    SortedMap<String, TableSchema> readTables(Connection connection, String keyspace) throws SQLException {
        connection.setCatalog(database);
        SortedMap<String, TableSchema> tables = new TreeMap<>();
        new SchemaReader(connection, keyspace, database)
                .readTables(Set.of())
                .forEach((name, table) -> tables.put(name.name(), table));
        if (tables.isEmpty()) {
            throw new SQLException("it has no tables that this account can see");
        }
        return tables;
    }

    IOException failure(SQLException cause) {
        return new IOException("can't read " + this + ": " + Jdbc.reason(cause), cause);
    }

    @Override
    public String toString() {
        return server.address() + "/" + database;
    }
}
