package io.shardgate.proxy.app.cli;

import io.shardgate.proxy.app.Proxy;
import io.shardgate.proxy.execution.lookup.LookupScan;
import java.time.Duration;
import java.util.function.ToIntFunction;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(name = "lookup", description = "Fills or verifies a lookup vindex while traffic runs.")
final class LookupCommand {
    private static final Duration REPORT_INTERVAL = Duration.ofSeconds(2);

    private long reportedAt = System.nanoTime();
    private int reportedParts;

    /** The arguments of both subcommands. */
    static final class Target {
        @Mixin
        private ConfigOption configOption = new ConfigOption();

        @Parameters(paramLabel = "KEYSPACE.VINDEX", description = "The lookup vindex.")
        private String vindex = "";
    }

    @Command(
            description =
                    "Adds the entries that existing rows lack, and lets the vindex route. Resumes if it was stopped.")
    int fill(@Mixin Target target) {
        return run(target, scan -> {
            LookupScan.Progress total = scan.fill(progress -> report(progress, "added"));
            System.out.printf(
                    "%s is complete: %d rows read, %d entries added%n", target.vindex, total.rows(), total.missing());
            return ExitCode.OK;
        });
    }

    @Command(
            description =
                    "Checks that every row has its entry. If any lacks one, exits with 1 and stops the vindex from routing.")
    int verify(@Mixin Target target) {
        return run(target, scan -> {
            LookupScan.Progress total = scan.verify(progress -> report(progress, "missing"));
            if (total.missing() == 0) {
                System.out.printf("%s is complete: %d rows read%n", target.vindex, total.rows());
                return ExitCode.OK;
            }
            System.out.printf(
                    "%s lacks %d entries for %d rows, and won't route until `shardgate lookup fill` has run%n",
                    target.vindex, total.missing(), total.rows());
            return ExitCode.SOFTWARE;
        });
    }

    private static int run(Target target, ToIntFunction<LookupScan> work) {
        try (Proxy proxy = Proxy.withoutListener(target.configOption.load())) {
            LookupScan scan = proxy.lookupScan(target.vindex);
            scan.obstacle()
                    .ifPresent(reason -> System.out.printf("warning: %s can't route, as %s%n", target.vindex, reason));
            return work.applyAsInt(scan);
        }
    }

    private void report(LookupScan.Progress progress, String outcome) {
        if (progress.partsDone() > reportedParts || System.nanoTime() - reportedAt > REPORT_INTERVAL.toNanos()) {
            reportedAt = System.nanoTime();
            reportedParts = progress.partsDone();
            System.out.printf(
                    "%d/%d  %s  %d rows read, %d entries %s%n",
                    progress.partsDone(),
                    progress.parts(),
                    progress.part(),
                    progress.rows(),
                    progress.missing(),
                    outcome);
        }
    }
}
