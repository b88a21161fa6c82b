package io.shardgate.integration.benchmark;

import java.time.Duration;
import java.util.Optional;

/** One timed run through one target. */
record Sample(String target, Workload.Run run, Optional<Duration> proxyCpu) {
    static Sample take(Workload workload, Target target, int clients, Duration time) {
        Optional<Duration> before = target.proxyCpu();
        Workload.Run run = workload.run(target, clients, time);
        return new Sample(target.name(), run, target.proxyCpu().flatMap(after -> before.map(after::minus)));
    }

    Optional<Double> cpuMicrosPerQuery() {
        return proxyCpu.map(cpu -> cpu.toNanos() / 1e3 / run.queries());
    }
}
