package io.shardgate.integration.benchmark;

import io.shardgate.integration.rig.Endpoint;
import java.time.Duration;
import java.util.Optional;

/** One path to MySQL, with the proxy's process where there is one to measure. */
record Target(String name, Endpoint endpoint, String database, Optional<ProcessHandle> proxy) {
    static final String DIRECT = "MySQL";
    static final String HAPROXY = "HAProxy";
    static final String SHARDGATE = "Shardgate";

    /** User and system time so far. */
    Optional<Duration> proxyCpu() {
        return proxy.flatMap(process -> process.info().totalCpuDuration());
    }
}
