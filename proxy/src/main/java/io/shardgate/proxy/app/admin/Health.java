package io.shardgate.proxy.app.admin;

import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.config.Topology;
import io.shardgate.proxy.execution.Services;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** Whether each primary answers and takes writes. Each is asked on its own, so a silent one delays no other. */
final class Health {
    private static final Duration PATIENCE = Duration.ofSeconds(3);

    private final Supplier<Services> services;
    private final Map<Server, State> states = new ConcurrentHashMap<>();
    private final Map<Server, Instant> askedSince = new ConcurrentHashMap<>();

    enum State {
        UP("up"),
        READ_ONLY("read-only"),
        DOWN("down");

        final String label;

        State(String label) {
            this.label = label;
        }
    }

    Health(Supplier<Services> services) {
        this.services = services;
    }

    /** Waits a while for the answers. */
    void probe() {
        List<Server> primaries = topology().primaries();
        states.keySet().retainAll(primaries);
        CompletableFuture.allOf(primaries.stream()
                        .filter(server -> askedSince.putIfAbsent(server, Instant.now()) == null)
                        .map(server -> CompletableFuture.runAsync(() -> ask(server), Thread::startVirtualThread))
                        .toArray(CompletableFuture[]::new))
                .completeOnTimeout(null, 1, TimeUnit.SECONDS)
                .join();
    }

    Topology topology() {
        return services.get().config().topology();
    }

    State of(Server primary) {
        Instant asked = askedSince.get(primary);
        return asked != null && asked.plus(PATIENCE).isBefore(Instant.now())
                ? State.DOWN
                : states.getOrDefault(primary, State.DOWN);
    }

    /** A line for each shard that is not up. */
    List<String> troubles() {
        List<String> troubles = new ArrayList<>();
        topology().locations().forEach((shard, location) -> {
            State state = of(location.primary());
            if (state != State.UP) {
                troubles.add(shard + " is " + state.label);
            } else if (services.get().shards().hasDeadLinks(shard)) {
                troubles.add(shard + " has connections that have gone silent");
            }
        });
        return troubles;
    }

    private void ask(Server server) {
        try {
            states.put(server, services.get().control().isReadOnly(server) ? State.READ_ONLY : State.UP);
        } catch (SQLException unreachable) {
            states.put(server, State.DOWN);
        } finally {
            askedSince.remove(server);
        }
    }
}
