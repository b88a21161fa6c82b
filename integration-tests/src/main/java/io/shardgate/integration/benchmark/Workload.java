package io.shardgate.integration.benchmark;

import java.time.Duration;

/** A load to put on a path. A workload doesn't know which path it is running through. */
interface Workload {
    /** Retries are transactions that failed and were run again, such as deadlock victims. */
    record Run(long queries, double queriesPerSecond, double p99Millis, long retries, long transactions) {}

    String description();

    Run run(Target target, int clients, Duration time);
}
