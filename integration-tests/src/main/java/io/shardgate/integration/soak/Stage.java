package io.shardgate.integration.soak;

import io.shardgate.integration.rig.ConfigFile;
import io.shardgate.integration.rig.Endpoint;
import io.shardgate.integration.rig.Launcher;
import io.shardgate.integration.rig.LocalServers;
import io.shardgate.integration.rig.OpenWork;
import io.shardgate.integration.rig.Polling;
import io.shardgate.integration.rig.Program;
import io.shardgate.integration.rig.Resources;
import io.shardgate.proxy.app.demo.LocalMysql;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** Four shards on two durable servers, behind a proxy that the launcher runs. */
final class Stage {
    static final String KEYSPACE = "soak";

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
            tables:
              account: {column_vindexes: [{column: id, name: by_id}]}
              transfer: {column_vindexes: [{column: id, name: by_id}]}
              member: {column_vindexes: [{column: id, name: by_id}, {column: badge, name: by_badge}]}
              badges: {column_vindexes: [{column: badge, name: by_id}]}
            """;

    private final List<LocalMysql> servers = new ArrayList<>();
    private final List<Endpoint> endpoints = new ArrayList<>();
    private final List<Database> shards = new ArrayList<>();
    private final ConfigFile config;
    private final Path file;
    private final Program process;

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

    Stage(Resources resources) {
        for (int server = 0; server < 2; server++) {
            servers.add(resources.add(LocalServers.start(FLAGS)));
            endpoints.add(LocalServers.createAccount(servers.getLast().port()));
        }
        config = new ConfigFile(endpoints.getFirst());
        config.setVschema(KEYSPACE, VSCHEMA);
        for (String shard : ConfigFile.evenShards(4)) {
            Database database = new Database(endpoints.get(shards.size() % 2), KEYSPACE + "_" + shards.size());
            config.addShard(KEYSPACE, shard, database.server(), database.name());
            shards.add(database);
        }
        file = config.write();
        // The JVM's own count of native memory is the only one that includes all of Netty's.
        process = resources.add(Launcher.serve(file, config.listener(), "-XX:NativeMemoryTracking=summary"));
    }

    Endpoint proxy() {
        return config.listener();
    }

    Program process() {
        return process;
    }

    List<LocalMysql> servers() {
        return servers;
    }

    List<Database> shards() {
        return shards;
    }

    /** Returns once the proxy has taken the changed file. */
    void reloadWith(String key, Object value) {
        try {
            Files.copy(config.set(key, value).write(), file, StandardCopyOption.REPLACE_EXISTING);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        long before = logged("Reload").count();
        Program.signal(process.handle().pid(), "HUP");
        if (!Polling.until(() -> logged("Reload").count() > before, PATIENCE)) {
            throw new IllegalStateException("a reload did not end");
        }
    }

    List<String> loggedErrors() {
        return logged(" ERROR ").map(line -> "the proxy logged " + line).toList();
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

    private Stream<String> logged(String text) {
        return process.output().lines().filter(line -> line.contains(text));
    }
}
