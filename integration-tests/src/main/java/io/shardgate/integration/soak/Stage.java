package io.shardgate.integration.soak;

import io.shardgate.integration.rig.ConfigFile;
import io.shardgate.integration.rig.Endpoint;
import io.shardgate.integration.rig.LocalServers;
import io.shardgate.integration.rig.OpenWork;
import io.shardgate.integration.rig.Polling;
import io.shardgate.integration.rig.Resources;
import io.shardgate.proxy.app.demo.LocalMysql;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Four shards on durable servers, behind several proxies. */
final class Stage {
    static final String KEYSPACE = "soak";

    private static final List<String> SHARDS = ConfigFile.evenShards(4);
    private static final Duration PATIENCE = Duration.ofSeconds(60);
    private static final List<String> FLAGS = List.of(
            "--log-bin=binlog",
            "--sync-binlog=1",
            "--innodb-flush-log-at-trx-commit=1",
            "--performance-schema=ON",
            "--max-connections=500");
    private static final String VSCHEMA = """
            sharded: true
            vindexes:
              by_id: {type: hash}
              by_badge: {type: consistent_lookup_unique, owner: member, params: {table: badges, from: badge, to: ksid}}
              by_alias: {type: consistent_lookup_unique, owner: list, params: {table: aliases, from: alias, to: ksid}}
            tables:
              list: {column_vindexes: [{column: id, name: by_id}, {column: alias, name: by_alias}]}
              aliases: {column_vindexes: [{column: alias, name: by_id}]}
              account: {column_vindexes: [{column: id, name: by_id}]}
              transfer: {column_vindexes: [{column: id, name: by_id}]}
              member: {column_vindexes: [{column: id, name: by_id}, {column: badge, name: by_badge}]}
              badges: {column_vindexes: [{column: badge, name: by_id}]}
            """;

    private final List<LocalMysql> servers = new ArrayList<>();
    private final List<Endpoint> endpoints = new ArrayList<>();
    private final List<Database> shards = new ArrayList<>();
    private final List<Proxy> proxies = new ArrayList<>();

    /** A shard, reached without the proxy. */
    record Database(Endpoint server, String name) {
        List<long[]> rows(String integers, String table) {
            return server.column(name, "SELECT CONCAT_WS(',', %s) FROM %s".formatted(integers, table)).stream()
                    .map(row -> Arrays.stream(row.split(",", -1))
                            .mapToLong(Long::parseLong)
                            .toArray())
                    .toList();
        }
    }

    Stage(Resources resources, int serverCount, int proxyCount, String javaOption) {
        servers.addAll(IntStream.range(0, serverCount)
                .parallel()
                .mapToObj(server -> resources.add(LocalServers.start(FLAGS)))
                .toList());
        servers.forEach(server -> endpoints.add(LocalServers.createAccount(server.port())));
        for (int shard = 0; shard < SHARDS.size(); shard++) {
            shards.add(new Database(endpoints.get(shard % serverCount), KEYSPACE + "_" + shard));
        }
        for (int number = 0; number < proxyCount; number++) {
            proxies.add(new Proxy(resources, number, config(), endpoints, javaOption));
        }
        proxies.parallelStream().forEach(Proxy::start);
    }

    private ConfigFile config() {
        ConfigFile config = new ConfigFile(endpoints.getFirst());
        config.setVschema(KEYSPACE, VSCHEMA);
        for (int shard = 0; shard < SHARDS.size(); shard++) {
            Endpoint server = shards.get(shard).server();
            Endpoint relayed = new Endpoint(Proxy.SERVER_HOST, server.port(), server.user(), server.password());
            config.addShard(
                    KEYSPACE, SHARDS.get(shard), relayed, shards.get(shard).name());
        }
        return config;
    }

    List<Proxy> proxies() {
        return proxies;
    }

    Proxy proxyOf(int client) {
        return proxies.get(client % proxies.size());
    }

    List<LocalMysql> servers() {
        return servers;
    }

    List<Database> shards() {
        return shards;
    }

    void reportLoggedErrors(Tally tally) {
        proxies.stream()
                .flatMap(proxy -> proxy.logged(" ERROR "))
                .forEach(line -> tally.violated("a proxy logged an error", line));
    }

    /** Gives recovery time, and returns what is still unfinished on the servers. */
    List<String> awaitRest() {
        Polling.until(() -> unfinished().isEmpty(), PATIENCE);
        return unfinished();
    }

    private List<String> unfinished() {
        return endpoints.stream()
                .flatMap(server -> Stream.concat(
                        OpenWork.transactions(server).stream(), OpenWork.temporaryTables(server).stream()))
                .map(found -> found + " is left")
                .toList();
    }
}
