package io.shardgate.proxy.app.cli;

import io.shardgate.proxy.cluster.check.BackendCheck;
import io.shardgate.proxy.cluster.check.KeyCheck;
import io.shardgate.proxy.cluster.jdbc.Finding;
import io.shardgate.proxy.cluster.layout.TopologyChange;
import io.shardgate.proxy.cluster.placement.PlacementCheck;
import io.shardgate.proxy.cluster.replica.ReplicaCheck;
import io.shardgate.proxy.config.Config;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;

@Command(
        name = "check",
        description =
                "Validates the configuration, servers, privileges, schemas and the placement of rows. Changes nothing.",
        exitCodeListHeading = "Exit status:%n",
        exitCodeList = {
            "0:No errors; there may be warnings",
            "1:A server or schema has an error",
            "2:The file has a mistake"
        })
final class CheckCommand implements Callable<Integer> {
    @Mixin
    private ConfigOption configOption = new ConfigOption();

    @Override
    public Integer call() {
        TopologyChange change = TopologyChange.of(configOption.load(), null);
        Config config = change.checkedConfig();
        List<Finding> findings = new ArrayList<>(List.of(Finding.ok("the configuration is valid")));
        change.notice().ifPresent(notice -> findings.add(Finding.warning(notice)));
        findings.addAll(BackendCheck.run(config));
        findings.addAll(ReplicaCheck.run(config));
        findings.addAll(PlacementCheck.run(change));
        findings.addAll(KeyCheck.run(change));
        for (Finding finding : findings) {
            System.out.printf("%-8s %s%n", finding.severity().name().toLowerCase(Locale.ROOT), finding.message());
        }
        return findings.stream().anyMatch(Finding::isError) ? ExitCode.SOFTWARE : ExitCode.OK;
    }
}
