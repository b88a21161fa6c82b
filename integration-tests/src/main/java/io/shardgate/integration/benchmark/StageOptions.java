package io.shardgate.integration.benchmark;

import io.shardgate.integration.rig.Endpoint;
import io.shardgate.integration.rig.Resources;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that say which servers and proxies a benchmark runs on. */
final class StageOptions {
    private static final Pattern ADDRESS = Pattern.compile("(.+):(\\d{1,5})");

    @Option(names = "--servers", description = "MySQL servers, over which the shards are spread.")
    int servers = 1;

    @Option(names = "--shards", split = ",", description = "Shards. Each further count adds a deployment to compare.")
    List<Integer> shards = List.of(2);

    @Option(names = "--proxies", split = ",", description = "Proxies that share the clients. Further counts as above.")
    List<Integer> proxies = List.of(1);

    @Option(names = "--shardgate-only", description = "Leave out the paths straight to MySQL and through HAProxy.")
    boolean shardgateOnly;

    @Option(names = "--durable", description = "Write a binary log, and sync at every commit.")
    boolean durable;

    @Option(names = "--other", paramLabel = "HOST:PORT", description = "A further proxy, which you start yourself.")
    @Nullable
    String otherAddress;

    @Option(names = "--other-pid", description = "Its process, to measure its CPU.")
    @Nullable
    Long otherPid;

    @Option(names = "--mysql-port", description = "A fixed port for MySQL, to configure that proxy with.")
    @Nullable
    Integer mysqlPort;

    @Option(names = "--help", usageHelp = true, description = "Show this text.")
    boolean help;

    Stage start(Resources resources, String vschema) {
        Ranges.require("--servers", servers, 8);
        shards.forEach(count -> Ranges.require("--shards", count, 256));
        proxies.forEach(count -> Ranges.require("--proxies", count, 8));
        Optional<Matcher> other =
                Optional.ofNullable(otherAddress).map(ADDRESS::matcher).filter(Matcher::matches);
        Optional<ProcessHandle> otherProcess = Optional.ofNullable(otherPid).flatMap(ProcessHandle::of);
        if (otherAddress != null && other.isEmpty()) {
            throw new IllegalArgumentException("--other must be HOST:PORT, not " + otherAddress);
        }
        if (otherPid != null && otherProcess.isEmpty()) {
            throw new IllegalArgumentException("--other-pid names no running process: " + otherPid);
        }
        Stage stage = new Stage(resources, servers, mysqlPort == null ? Endpoint.freePort() : mysqlPort, durable);
        if (!shardgateOnly) {
            stage.addBaselines();
        }
        for (int shardCount : new LinkedHashSet<>(shards)) {
            for (int proxyCount : new LinkedHashSet<>(proxies)) {
                stage.addDeployment(vschema, shardCount, proxyCount);
            }
        }
        other.ifPresent(address -> stage.addOther(address.group(1), Integer.parseInt(address.group(2)), otherProcess));
        return stage;
    }
}
