package io.shardgate.integration.benchmark;

import io.shardgate.integration.rig.Sysbench;
import java.time.Duration;

record SysbenchWorkload(Sysbench sysbench) implements Workload {
    @Override
    public String description() {
        return "sysbench %s, %,d rows, %s"
                .formatted(sysbench.script(), sysbench.rows(), sysbench.prepared() ? "prepared" : "text protocol");
    }

    @Override
    public Run run(Target target, int clients, Duration time) {
        Sysbench.Report report = sysbench.run(target.endpoints(), target.database(), clients, time);
        return new Run(
                report.queries(),
                report.queriesPerSecond(),
                report.p99Millis(),
                report.retriedErrors(),
                report.transactions());
    }
}
