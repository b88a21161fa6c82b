package io.shardgate.proxy.app.cli;

import io.shardgate.proxy.app.init.Verification;
import io.shardgate.proxy.cluster.layout.TopologyChange;
import io.shardgate.proxy.config.Topology;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.yaml.ConfigException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;

@Command(
        name = "verify",
        description = "Compares the row counts and checksums of a source's tables with the shards'. Changes nothing.",
        exitCodeListHeading = "Exit status:%n",
        exitCodeList = {
            "0:Every table is the same",
            "1:A table differs or can't be read",
            "2:The file or an option has a mistake"
        })
final class VerifyCommand implements Callable<Integer> {
    @Mixin
    private SourceOptions from = new SourceOptions();

    @Mixin
    private ConfigOption configOption = new ConfigOption();

    @Override
    public Integer call() throws IOException {
        Topology topology =
                TopologyChange.of(configOption.load(), null).storedConfig().topology();
        Keyspace keyspace = topology.vschema()
                .keyspace(from.keyspace())
                .orElseThrow(() -> new ConfigException(
                        "--keyspace",
                        "the configuration has no keyspace " + from.keyspace(),
                        "Name one of " + topology.vschema().keyspaces().keySet() + "."));
        List<Verification.Outcome> outcomes = new ArrayList<>();
        new Verification(from.source(), topology, keyspace).run(outcome -> {
            outcomes.add(outcome);
            System.out.printf("%-8s %s: %s%n", outcome.same() ? "same" : "differs", outcome.table(), outcome.detail());
        });
        long same = outcomes.stream().filter(Verification.Outcome::same).count();
        System.out.printf("%d of %d tables are the same.%n", same, outcomes.size());
        return same == outcomes.size() ? ExitCode.OK : ExitCode.SOFTWARE;
    }
}
