package io.shardgate.proxy.cluster.trigger;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.config.Topology;
import io.shardgate.routing.semantics.catalog.Trigger;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.TableName;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Reads the triggers of every shard, because triggers created directly on the servers can differ between shards. */
public final class TriggerReader {
    private static final int REMEMBERED_DEFINITIONS = 10_000;

    private final Topology topology;
    private final Cache<Listed, String> definitions =
            Caffeine.newBuilder().maximumSize(REMEMBERED_DEFINITIONS).build();

    private record Listed(
            String database,
            String name,
            String table,
            String event,
            String timing,
            String sqlMode,
            String created,
            String body) {}

    public TriggerReader(Topology topology) {
        this.topology = topology;
    }

    public Map<Shard, List<Trigger>> read(Server server, Connection connection) throws SQLException {
        List<Shard> shards = topology.shardsOn(server);
        String sql = """
            SELECT TRIGGER_SCHEMA, TRIGGER_NAME, EVENT_OBJECT_TABLE, EVENT_MANIPULATION, ACTION_TIMING, SQL_MODE, CREATED, ACTION_STATEMENT
            FROM information_schema.TRIGGERS WHERE TRIGGER_SCHEMA IN (%s) ORDER BY ACTION_TIMING, ACTION_ORDER, TRIGGER_NAME""".formatted(String.join(", ", Collections.nCopies(shards.size(), "?")));
        List<Listed> listing = Jdbc.query(
                connection,
                sql,
                topology.databasesOn(server),
                row -> new Listed(
                        row.getString(1),
                        row.getString(2),
                        row.getString(3),
                        row.getString(4),
                        row.getString(5),
                        row.getString(6),
                        row.getString(7),
                        row.getString(8)));
        Map<Shard, List<Trigger>> found = new HashMap<>();
        for (Shard shard : shards) {
            List<Trigger> triggers = new ArrayList<>();
            for (Listed listed : listing) {
                if (listed.database().equalsIgnoreCase(topology.database(shard))) {
                    triggers.add(new Trigger(
                            listed.name(),
                            new TableName(shard.keyspace(), listed.table()),
                            Trigger.Event.valueOf(listed.event()),
                            listed.timing().equals("BEFORE"),
                            definition(listed, connection),
                            listed.sqlMode()));
                }
            }
            found.put(shard, triggers);
        }
        return found;
    }

    /** Uses SHOW CREATE TRIGGER, because information_schema drops the escapes in string literals. */
    private String definition(Listed listed, Connection connection) throws SQLException {
        String definition = definitions.getIfPresent(listed);
        if (definition == null) {
            String sql = "SHOW CREATE TRIGGER " + SqlTemplate.quote(listed.database(), listed.name());
            definition = Jdbc.firstRow(connection, sql, row -> row.getString("SQL Original Statement"));
            definitions.put(listed, definition);
        }
        return definition;
    }
}
