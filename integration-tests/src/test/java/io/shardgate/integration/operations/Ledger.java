package io.shardgate.integration.operations;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.rig.ConfigFile;
import io.shardgate.integration.rig.Endpoint;
import io.shardgate.integration.rig.Polling;
import io.shardgate.proxy.app.Proxy;
import io.shardgate.proxy.config.Config;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A deployment of one table on two shards, whose databases a test moves about. */
final class Ledger implements AutoCloseable {
    static final int ROWS = 40;
    private static final AtomicInteger COUNT = new AtomicInteger();
    private static final String TABLE = "CREATE TABLE entry (id INT PRIMARY KEY)";

    final String low;
    final String high;
    private final String prefix = "ledger" + COUNT.incrementAndGet();
    private final List<Endpoint> servers;

    /** The low shard is on the first server, and the high one on the second. Others may get copies. */
    Ledger(Endpoint... servers) {
        this.servers = List.of(servers);
        low = database("low");
        high = database("high");
    }

    String database(String name) {
        return prefix + "_" + name;
    }

    ConfigFile config() {
        return withHigh(servers.get(1), high);
    }

    ConfigFile withHigh(Endpoint server, String database) {
        return with(servers.getFirst(), low, server, database);
    }

    ConfigFile with(Endpoint lowServer, String lowDatabase, Endpoint highServer, String highDatabase) {
        ConfigFile config = new ConfigFile(servers.getFirst());
        config.setVschema("ledger", Keyspace.hashedById("ledger", "entry").vschema());
        config.addShard("ledger", "-80", lowServer, lowDatabase);
        config.addShard("ledger", "80-", highServer, highDatabase);
        return config;
    }

    Ledger filled() {
        ConfigFile config = config();
        Proxy proxy = start(config);
        try (proxy) {
            fill(config);
        }
        return this;
    }

    static void fill(ConfigFile serving) {
        serving.listener()
                .execute(
                        "ledger",
                        TABLE,
                        IntStream.rangeClosed(1, ROWS)
                                .mapToObj(id -> "(" + id + ")")
                                .collect(joining(", ", "INSERT INTO entry VALUES ", "")));
    }

    /** Makes it a file that the cluster has never accepted, by a change that moves no rows. */
    static ConfigFile edited(ConfigFile config) {
        return config.set(
                "routing_rules",
                List.of(Map.of("from_table", "ledger.old_entry", "to_tables", List.of("ledger.entry"))));
    }

    static Config load(ConfigFile config) {
        return Config.load(config.write());
    }

    static Proxy start(ConfigFile config) {
        return Proxy.start(load(config));
    }

    /** Repeats the attempt until it throws nothing. */
    static void soon(Runnable attempt) {
        if (!Polling.until(() -> catchThrowable(attempt::run) == null, Duration.ofSeconds(60))) {
            attempt.run();
        }
    }

    static int count(ConfigFile serving) {
        return serving.listener().column("ledger", "SELECT id FROM entry").size();
    }

    static int countAfterStart(ConfigFile config) {
        Proxy proxy = start(config);
        try (proxy) {
            return count(config);
        }
    }

    static void createEmpty(Endpoint server, String database) {
        server.execute("", "CREATE DATABASE " + database, "USE " + database, TABLE);
    }

    static void copy(Endpoint from, String database, Endpoint to, String copy) {
        createEmpty(to, copy);
        to.execute(
                copy,
                "INSERT INTO entry VALUES (" + String.join("), (", from.column(database, "SELECT id FROM entry"))
                        + ")");
    }

    /** What a dump of {@code _shardgate} says about one database, as statements that restore it. */
    static String[] dumpOfRecords(Endpoint from, String database) {
        return Stream.of("cluster_databases", "rosters")
                .flatMap(table -> Stream.of(dump(from, table, "shard_database = '" + database + "'")))
                .toArray(String[]::new);
    }

    static String[] dump(Endpoint from, String table, String condition) {
        String columns = String.join(", ", from.column("", """
                SELECT CONCAT('QUOTE(', COLUMN_NAME, ')') FROM information_schema.COLUMNS
                WHERE TABLE_SCHEMA = '_shardgate' AND TABLE_NAME = '%s' ORDER BY ORDINAL_POSITION""".formatted(table)));
        return from
                .column(
                        "_shardgate",
                        "SELECT CONVERT(CONCAT_WS(',', %s) USING utf8mb4) FROM %s WHERE %s"
                                .formatted(columns, table, condition))
                .stream()
                .map(row -> "REPLACE INTO _shardgate." + table + " VALUES (" + row + ")")
                .toArray(String[]::new);
    }

    @Override
    public void close() {
        servers.forEach(server -> server.column("", "SHOW DATABASES LIKE '" + prefix + "\\_%'")
                .forEach(database -> server.execute("", "DROP DATABASE " + database)));
    }
}
