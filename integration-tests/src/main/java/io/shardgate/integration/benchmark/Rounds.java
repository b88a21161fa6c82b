package io.shardgate.integration.benchmark;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Option;

/** Runs a workload through each path in turn, round after round. */
final class Rounds {
    @Option(names = "--seconds", description = "Length of one run.")
    int seconds;

    @Option(names = "--rounds", description = "Runs for each path.")
    int rounds = 3;

    @Option(names = "--warm-up", description = "Seconds of unmeasured load on each path.")
    int warmUpSeconds;

    Rounds(int seconds, int warmUpSeconds) {
        this.seconds = seconds;
        this.warmUpSeconds = warmUpSeconds;
    }

    void check() {
        Ranges.require("--seconds", seconds, 3600);
        Ranges.require("--rounds", rounds, 100);
        Ranges.require("--warm-up", warmUpSeconds, 3600);
    }

    void warmUp(Workload workload, Target target, int clients) {
        workload.run(target, clients, Duration.ofSeconds(warmUpSeconds));
    }

    /** Each round starts one path later, so that none always follows the same other. */
    List<Sample> measure(Workload workload, List<Target> targets, int clients) {
        List<Sample> samples = new ArrayList<>();
        for (int round = 0; round < rounds; round++) {
            for (int turn = 0; turn < targets.size(); turn++) {
                Target target = targets.get((round + turn) % targets.size());
                samples.add(Sample.take(workload, target, clients, Duration.ofSeconds(seconds)));
            }
        }
        return samples;
    }

    @Override
    public String toString() {
        return "medians of %d rounds of %d s".formatted(rounds, seconds);
    }
}
