package io.shardgate.integration.benchmark;

import io.shardgate.integration.rig.Endpoint;
import io.shardgate.integration.rig.Resources;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that say which servers and proxies a benchmark runs on. */
final class StageOptions {
    private static final Pattern ADDRESS = Pattern.compile("(.+):(\\d{1,5})");

    @Option(names = "--shards", description = "Shards, all on the one server.")
    int shards = 2;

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
        Ranges.require("--shards", shards, 256);
        Optional<Matcher> other =
                Optional.ofNullable(otherAddress).map(ADDRESS::matcher).filter(Matcher::matches);
        Optional<ProcessHandle> otherProcess = Optional.ofNullable(otherPid).flatMap(ProcessHandle::of);
        if (otherAddress != null && other.isEmpty()) {
            throw new IllegalArgumentException("--other must be HOST:PORT, not " + otherAddress);
        }
        if (otherPid != null && otherProcess.isEmpty()) {
            throw new IllegalArgumentException("--other-pid names no running process: " + otherPid);
        }
        Stage stage =
                new Stage(resources, mysqlPort == null ? Endpoint.freePort() : mysqlPort, durable, vschema, shards);
        other.ifPresent(address -> stage.addOther(address.group(1), Integer.parseInt(address.group(2)), otherProcess));
        return stage;
    }
}
