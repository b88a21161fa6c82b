package io.shardgate.integration.benchmark;

import java.time.Duration;

/** Tables, their data, and the load to put on them. A workload doesn't know which path it is running through. */
interface Workload {
    /** Retries are statements that failed and were run again, such as deadlock victims. */
    record Run(long queries, double queriesPerSecond, double p99Millis, long retries) {}

    String description();

    /** The vschema that shards its tables, in YAML. */
    String vschema();

    void load(Target target);

    Run run(Target target, int clients, Duration time);
}
