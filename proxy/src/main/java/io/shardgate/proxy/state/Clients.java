package io.shardgate.proxy.state;

import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The clients that are logged in to this proxy. */
public final class Clients {
    private final Set<Activity> activities = ConcurrentHashMap.newKeySet();
    private final long startNanos = System.nanoTime();

    public void add(Activity activity) {
        activities.add(activity);
    }

    public void remove(Activity activity) {
        activities.remove(activity);
    }

    public Stream<Activity> all() {
        return activities.stream();
    }

    /** Branches for a CASE over a shard's connection id, each giving the id of the client whose locks it holds. */
    public String namedLockHolders() {
        return all().filter(activity -> activity.namedLockThread() != 0)
                .map(activity -> "WHEN %s THEN %s"
                        .formatted(
                                activity.namedLockThread(),
                                activity.session().client().connectionId()))
                .collect(Collectors.joining(" "));
    }

    public Duration uptime() {
        return Duration.ofNanos(System.nanoTime() - startNanos);
    }
}
