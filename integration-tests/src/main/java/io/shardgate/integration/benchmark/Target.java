package io.shardgate.integration.benchmark;

import io.shardgate.integration.rig.Endpoint;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** One path to MySQL, through any of the endpoints, with the proxies' processes where there are some to measure. */
record Target(String name, List<Endpoint> endpoints, String database, List<ProcessHandle> proxies) {
    static final String DIRECT = "MySQL";
    static final String HAPROXY = "HAProxy";
    static final String SHARDGATE = "Shardgate";

    Endpoint endpoint() {
        return endpoints.getFirst();
    }

    /** Spreads clients over the endpoints. */
    Target forClient(int client) {
        return new Target(name, List.of(endpoints.get(client % endpoints.size())), database, proxies);
    }

    /** User and system time so far. */
    Optional<Duration> proxyCpu() {
        return proxies.stream()
                .flatMap(process -> process.info().totalCpuDuration().stream())
                .reduce(Duration::plus);
    }
}
