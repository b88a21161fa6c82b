package io.shardgate.proxy.config;

import io.shardgate.proxy.mysql.client.PoolSettings;
import io.shardgate.proxy.mysql.server.FrontendSettings;
import io.shardgate.routing.planner.exchange.JoinSettings;
import io.shardgate.vschema.yaml.ConfigException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The whole configuration, with defaults filled in. docs/configuration.md describes the keys. */
public record Config(
        FrontendSettings frontend,
        @Nullable Address admin,
        Set<String> adminHosts,
        @Nullable Duration slowQuery,
        LogSettings log,
        Topology topology,
        Layout layout,
        Logins logins,
        PoolSettings pool,
        Control control,
        Exchange exchange,
        int eventLoops,
        int planCacheSize,
        Map<String, Rights> rights,
        boolean noScatter,
        Duration maxReplicaLag,
        Duration drainTimeout) {

    /** Limits and intervals for the proxy's own work. {@code connections} is the pool size for each server. */
    public record Control(
            int connections,
            Duration connectTimeout,
            Duration queryTimeout,
            Duration schemaRefresh,
            Duration commitTimeout,
            Duration takeoverAfter,
            Duration silenceTimeout,
            Duration sweepInterval) {}

    /** {@code maxBytes} is the most that one statement may move between shards. */
    public record Exchange(long maxBytes, JoinSettings joins) {}

    /** Throws a {@link ConfigException} naming the file, line, cause and likely fix of the first mistake. */
    public static Config load(Path file) {
        return load(file, System.getenv());
    }

    public static Config load(Path file, Map<String, String> environment) {
        return new ConfigReader(file, environment).read();
    }

    /** This configuration, with the running one's vschema instance if routing is unchanged. */
    public Config following(Config running) {
        return with(topology.following(running.topology));
    }

    /** Reads a layout with this file's logins. */
    public Topology topologyOf(Layout stored) {
        return stored.equals(layout) ? topology : stored.toTopology(logins);
    }

    /** These settings for serving another topology. {@link #layout} remains the file's. */
    public Config with(Topology served) {
        return new Config(
                frontend,
                admin,
                adminHosts,
                slowQuery,
                log,
                served,
                layout,
                logins,
                pool,
                control,
                exchange,
                eventLoops,
                planCacheSize,
                rights,
                noScatter,
                maxReplicaLag,
                drainTimeout);
    }

    /** The changed keys that take effect only at a restart. */
    public List<String> needingRestartAfter(Config atStart) {
        return Stream.of(
                        Map.entry("listen", frontend.address().equals(atStart.frontend.address())),
                        Map.entry("admin", Objects.equals(admin, atStart.admin)),
                        Map.entry("slow_query_threshold", Objects.equals(slowQuery, atStart.slowQuery)),
                        Map.entry("event_loops", eventLoops == atStart.eventLoops))
                .filter(same -> !same.getValue())
                .map(Map.Entry::getKey)
                .toList();
    }
}
