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
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** MySQL servers and the paths to them. Each path gets its own copy of the data, so that writes age them alike. */
final class Stage {
    private static final Duration START_LIMIT = Duration.ofMinutes(5);

    private static final int STARTS = 5;

    private final Resources resources;
    private final boolean durable;
    private final List<Endpoint> servers = new ArrayList<>();

    /** The first server, which alone has the databases of the paths other than Shardgate. */
    private final Endpoint mysql;

    private final List<Target> targets = new ArrayList<>();
    private final List<Deployment> deployments = new ArrayList<>();

    /** Proxies with shard databases in common. */
    private record Deployment(Target target, int shards, List<ConfigFile> configs, List<Program> proxies) {}

    /** All that is started goes into the resources, which the caller closes. */
    Stage(Resources resources, int serverCount, int firstPort, boolean durable) {
        this.resources = resources;
        this.durable = durable;
        for (int server = 0; server < serverCount; server++) {
            servers.add(startServer(resources, server == 0 ? firstPort : Endpoint.freePort(), durable));
        }
        mysql = servers.getFirst();
    }

    private static Endpoint startServer(Resources resources, int mysqlPort, boolean durable) {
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
        return LocalServers.createAccount(mysqlPort);
    }

    void addBaselines() {
        targets.add(direct());
        targets.add(haproxy());
    }

    /** The first is named Shardgate, and the others by their shards and proxies. */
    void addDeployment(String vschema, int shardCount, int proxyCount) {
        String prefix = "sharded" + deployments.size();
        List<ConfigFile> configs = Stream.generate(() -> shardedConfig(prefix, vschema, shardCount))
                .limit(proxyCount)
                .toList();
        List<Program> proxies = configs.stream()
                .map(config -> resources.add(Launcher.serve(config)))
                .toList();
        Target target = new Target(
                deployments.isEmpty() ? Target.SHARDGATE : "%d sh, %d pr".formatted(shardCount, proxyCount),
                configs.stream().map(ConfigFile::listener).toList(),
                "sharded",
                proxies.stream().map(Program::handle).toList());
        deployments.add(new Deployment(target, shardCount, configs, proxies));
        targets.add(target);
    }

    List<Target> targets() {
        return List.copyOf(targets);
    }

    Target shardgate() {
        return deployments.getFirst().target();
    }

    /** Those that carry clients' statements. */
    int shardgateConnections() {
        String connections = "SELECT id FROM information_schema.processlist WHERE db LIKE 'sharded%'";
        return servers.stream()
                .mapToInt(server -> server.column("", connections).size())
                .sum();
    }

    /** A line for the report: what the busiest server gets from one proxy in a second. No client may be at work. */
    String idleLoad(Duration time) {
        long start = System.nanoTime();
        List<Commands> before = servers.stream().map(Stage::commands).toList();
        LockSupport.parkNanos(time.toNanos());
        Commands most = IntStream.range(0, servers.size())
                .mapToObj(server -> commands(servers.get(server)).since(before.get(server)))
                .max(Comparator.comparingLong(Commands::queries))
                .orElseThrow();
        int proxies =
                deployments.stream().mapToInt(each -> each.proxies().size()).sum();
        double scale = 1e9 / (System.nanoTime() - start) / proxies;
        return "An idle proxy sends the busiest server %.1f queries and %.1f pings a second%n"
                .formatted(most.queries() * scale, most.pings() * scale);
    }

    private record Commands(long queries, long pings) {
        Commands since(Commands earlier) {
            return new Commands(queries - earlier.queries, pings - earlier.pings);
        }
    }

    private static Commands commands(Endpoint server) {
        List<String> counts = server.column("", """
                SELECT SUM(COUNT_STAR) FROM performance_schema.events_statements_summary_global_by_event_name
                GROUP BY EVENT_NAME = 'statement/com/Ping' ORDER BY MIN(EVENT_NAME = 'statement/com/Ping')""");
        return new Commands(Long.parseLong(counts.getFirst()), Long.parseLong(counts.getLast()));
    }

    /** A line for the report, where the system tells. */
    String peakMemory() {
        return deployments.getFirst().proxies().getFirst().peakResidentMegabytes().stream()
                .mapToObj("Shardgate's peak resident memory: %d MB%n"::formatted)
                .collect(Collectors.joining());
    }

    /** Stops Shardgate as an operator would, and times its next starts up to a client's login. */
    double startSeconds() {
        stop(deployments.getFirst().proxies().getFirst());
        ConfigFile config = deployments.getFirst().configs().getFirst();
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
        return "Shardgate: shards %d, proxies %d; servers %d, MySQL %s, %s; %d cores"
                .formatted(
                        deployments.getFirst().shards(),
                        deployments.getFirst().proxies().size(),
                        servers.size(),
                        mysql.column("", "SELECT VERSION()").getFirst(),
                        durable ? "binary log, sync at commit" : "no binary log, no sync at commit",
                        Runtime.getRuntime().availableProcessors());
    }

    private Target direct() {
        mysql.execute("", "CREATE DATABASE direct");
        return new Target(Target.DIRECT, List.of(mysql), "direct", List.of());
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
        return new Target(Target.HAPROXY, List.of(listener), "haproxy", List.of(haproxy.handle()));
    }

    private ConfigFile shardedConfig(String prefix, String vschema, int shardCount) {
        ConfigFile config = new ConfigFile(mysql);
        config.setVschema("sharded", vschema);
        List<String> shards = ConfigFile.evenShards(shardCount);
        for (int i = 0; i < shardCount; i++) {
            config.addShard("sharded", shards.get(i), servers.get(i % servers.size()), prefix + "_" + i);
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
        targets.add(
                new Target("other", List.of(listener), "other", process.stream().toList()));
    }
}
