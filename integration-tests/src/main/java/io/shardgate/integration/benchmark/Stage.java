package io.shardgate.integration.benchmark;

import io.shardgate.integration.rig.ConfigFile;
import io.shardgate.integration.rig.Endpoint;
import io.shardgate.integration.rig.Launcher;
import io.shardgate.integration.rig.LocalServers;
import io.shardgate.integration.rig.Medians;
import io.shardgate.integration.rig.Polling;
import io.shardgate.integration.rig.Program;
import io.shardgate.integration.rig.Resources;
import io.shardgate.integration.rig.TemporaryFiles;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;

/** One MySQL server and the paths to it. Each path gets its own copy of the data, so that writes age them alike. */
final class Stage {
    private static final Duration START_LIMIT = Duration.ofMinutes(5);

    private static final int STARTS = 5;

    private final Resources resources;
    private final Endpoint mysql;
    private final ConfigFile config;
    private final Program shardgate;
    private final List<Target> targets = new ArrayList<>();
    private final String description;

    /** All that is started goes into the resources, which the caller closes. */
    Stage(Resources resources, int mysqlPort, boolean durable, String vschema, int shardCount) {
        this.resources = resources;
        List<String> flags = new ArrayList<>(List.of(
                "--port=" + mysqlPort,
                // No client or proxy can choose TLS, and so pay for what the others don't.
                "--tls-version=",
                "--innodb-buffer-pool-size=1G",
                "--innodb-redo-log-capacity=1G",
                "--local-infile=ON",
                "--max-connections=4000",
                "--max-prepared-stmt-count=1000000"));
        flags.addAll(
                durable
                        ? List.of("--log-bin=binlog", "--sync-binlog=1", "--innodb-flush-log-at-trx-commit=1")
                        : List.of("--skip-log-bin", "--innodb-flush-log-at-trx-commit=2"));
        resources.add(LocalServers.start(flags));
        mysql = LocalServers.createAccount(mysqlPort);
        config = shardedConfig(mysql, vschema, shardCount);
        shardgate = resources.add(Launcher.serve(config));
        targets.add(direct());
        targets.add(haproxy());
        targets.add(shardgate());
        description = "%d shards on one MySQL %s, %s; %d cores"
                .formatted(
                        shardCount,
                        mysql.column("", "SELECT VERSION()").getFirst(),
                        durable ? "binary log, sync at commit" : "no binary log, no sync at commit",
                        Runtime.getRuntime().availableProcessors());
    }

    List<Target> targets() {
        return List.copyOf(targets);
    }

    Target shardgate() {
        return new Target(Target.SHARDGATE, config.listener(), "sharded", Optional.of(shardgate.handle()));
    }

    /** Those that carry clients' statements. */
    int shardgateConnections() {
        return mysql.column("", "SELECT id FROM information_schema.processlist WHERE db LIKE 'sharded%'")
                .size();
    }

    /** A line for the report, where the system tells. */
    String peakMemory() {
        return shardgate.peakResidentMegabytes().stream()
                .mapToObj("Shardgate's peak resident memory: %d MB%n"::formatted)
                .collect(Collectors.joining());
    }

    /** Stops Shardgate as an operator would, and times its next starts up to a client's login. */
    double startSeconds() {
        stop(shardgate);
        return Medians.of(DoubleStream.generate(() -> {
                    long start = System.nanoTime();
                    try (Program proxy = Launcher.serve(config)) {
                        double seconds = (System.nanoTime() - start) / 1e9;
                        stop(proxy);
                        return seconds;
                    }
                })
                .limit(STARTS));
    }

    private static void stop(Program proxy) {
        proxy.handle().destroy();
        proxy.awaitExit(START_LIMIT);
    }

    @Override
    public String toString() {
        return description;
    }

    private Target direct() {
        mysql.execute("", "CREATE DATABASE direct");
        return new Target(Target.DIRECT, mysql, "direct", Optional.empty());
    }

    private Target haproxy() {
        mysql.execute("", "CREATE DATABASE haproxy");
        Endpoint listener = new Endpoint(Endpoint.LOOPBACK, Endpoint.freePort(), mysql.user(), mysql.password());
        Path file = TemporaryFiles.write(".cfg", """
                listen mysql
                  mode tcp
                  bind %s
                  timeout connect 10s
                  timeout client 1h
                  timeout server 1h
                  server mysql %s
                """.formatted(listener.address(), mysql.address()));
        Program haproxy = resources.add(Program.start(List.of("haproxy", "-db", "-f", file.toString())));
        haproxy.awaitReady(listener::acceptsLogin, START_LIMIT);
        return new Target(Target.HAPROXY, listener, "haproxy", Optional.of(haproxy.handle()));
    }

    private static ConfigFile shardedConfig(Endpoint mysql, String vschema, int shardCount) {
        ConfigFile config = new ConfigFile(mysql);
        config.setVschema("sharded", vschema);
        List<String> shards = ConfigFile.evenShards(shardCount);
        for (int i = 0; i < shardCount; i++) {
            config.addShard("sharded", shards.get(i), mysql, "sharded_" + i);
        }
        return config;
    }

    /**
     * A proxy that the user runs. It may use database {@code other}, or shard over {@code other_0} and {@code other_1}.
     */
    void addOther(String host, int port, Optional<ProcessHandle> process) {
        mysql.execute("", "CREATE DATABASE other", "CREATE DATABASE other_0", "CREATE DATABASE other_1");
        Endpoint listener = new Endpoint(host, port, mysql.user(), mysql.password());
        System.err.printf(
                "Waiting for %s to serve database 'other' from %s; both take user %s, password %s%n",
                listener.address(), mysql.address(), mysql.user(), mysql.password());
        if (!Polling.until(listener::acceptsLogin, START_LIMIT)) {
            throw new IllegalStateException(listener.address() + " accepts no login");
        }
        targets.add(new Target("other", listener, "other", process));
    }
}
