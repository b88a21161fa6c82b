package io.shardgate.proxy.app.cli;

import io.shardgate.proxy.cluster.placement.Adoption;
import io.shardgate.proxy.config.Config;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;

@Command(
        name = "adopt",
        description =
                "Takes the configuration's databases as its shards, after you have moved or restored some by hand."
                        + " It first checks that every row is in place, and raises the id counters.")
final class AdoptCommand implements Callable<Integer> {
    @Mixin
    private ConfigOption configOption = new ConfigOption();

    @Override
    public Integer call() {
        Config config = configOption.load();
        Adoption.run(config);
        config.topology()
                .locations()
                .forEach((shard, location) -> System.out.printf(
                        "Adopted database %s on %s as shard %s%n",
                        location.database(), location.primary().address(), shard));
        return ExitCode.OK;
    }
}
