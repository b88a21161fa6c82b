package io.shardgate.integration.bed;

import io.shardgate.integration.server.MysqlServer;
import java.util.List;

/** One shard's database, reached directly rather than through the proxy. */
public record Shard(String keyspace, String name, MysqlServer server, String database) {
    public void execute(String... statements) {
        server.endpoint().execute(database, statements);
    }

    /** The first column of the query's rows. */
    public List<String> column(String sql) {
        return server.endpoint().column(database, sql);
    }
}
