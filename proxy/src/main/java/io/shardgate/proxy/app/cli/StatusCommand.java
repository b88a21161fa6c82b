package io.shardgate.proxy.app.cli;

import io.shardgate.proxy.cluster.layout.ClusterStatus;
import io.shardgate.proxy.cluster.layout.TopologyChange;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "status",
        description =
                "Shows the cluster that the file leads to: its topology's version, proxies, primaries and unresolved commits. Changes nothing.",
        exitCodeListHeading = "Exit status:%n",
        exitCodeList = {"0:The cluster was found", "1:The file leads to no cluster", "2:The file has a mistake"})
final class StatusCommand implements Callable<Integer> {
    @Mixin
    private ConfigOption configOption = new ConfigOption();

    @Option(names = "--yaml", description = "Prints only the stored layout, as a configuration's keyspaces.")
    private boolean yaml;

    @Override
    public Integer call() {
        TopologyChange found = TopologyChange.of(configOption.load(), null);
        if (!found.stored().isPublished()) {
            System.err.println("shardgate: the file leads to no cluster. The first `shardgate serve` starts one");
            found.unreachable()
                    .forEach(address -> System.err.printf(
                            "%s: %s%n", address, found.unwritable().get(address)));
            return ExitCode.SOFTWARE;
        }
        if (yaml) {
            System.out.print(found.stored().layout().toYaml());
        } else {
            ClusterStatus.lines(found).forEach(System.out::println);
            found.notice().ifPresent(notice -> System.out.println("Note: " + notice));
        }
        return ExitCode.OK;
    }
}
