package io.shardgate.proxy.session.state;

import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The clients that are logged in to this proxy. */
public final class Clients {
    private final Set<Activity> activities = ConcurrentHashMap.newKeySet();
    private final LongAdder connections = new LongAdder();
    private final LongAdder questions = new LongAdder();
    private final LongAdder slowQueries = new LongAdder();
    private final long startNanos = System.nanoTime();

    public void add(Activity activity) {
        activities.add(activity);
        connections.increment();
    }

    public void remove(Activity activity) {
        activities.remove(activity);
    }

    public Stream<Activity> all() {
        return activities.stream();
    }

    /** {@code WHEN thread THEN client} branches that map a lock holder's id on the shard to its client's id. */
    public String namedLockHolders() {
        return all().filter(activity -> activity.namedLockThread() != 0)
                .map(activity -> "WHEN %s THEN %s"
                        .formatted(
                                activity.namedLockThread(),
                                activity.session().client().connectionId()))
                .collect(Collectors.joining(" "));
    }

    public void asked(Activity client) {
        client.questions++;
        questions.increment();
    }

    public void answeredSlowly(Activity client) {
        client.slowQueries++;
        slowQueries.increment();
    }

    /** The figures of SHOW GLOBAL STATUS. */
    public Map<String, Long> status() {
        return Map.of(
                "Connections", connections.sum(),
                "Queries", questions.sum(),
                "Questions", questions.sum(),
                "Slow_queries", slowQueries.sum(),
                "Threads_connected", (long) activities.size(),
                "Threads_running",
                        all().filter(activity -> activity.text().isPresent()).count(),
                "Uptime", uptime().toSeconds());
    }

    /** The figures of SHOW SESSION STATUS that are counted for each session. */
    public Map<String, Long> statusOf(SessionState session) {
        return all().filter(activity -> activity.session().equals(session))
                .findAny()
                .map(own -> Map.of("Questions", own.questions, "Slow_queries", own.slowQueries))
                .orElse(Map.of());
    }

    /** The answer to COM_STATISTICS. */
    public String statistics() {
        long seconds = uptime().toSeconds();
        long asked = questions.sum();
        return String.format(
                Locale.ROOT,
                "Uptime: %d  Threads: %d  Questions: %d  Slow queries: %d  Queries per second avg: %.3f",
                seconds,
                activities.size(),
                asked,
                slowQueries.sum(),
                (double) asked / Math.max(1, seconds));
    }

    public Duration uptime() {
        return Duration.ofNanos(System.nanoTime() - startNanos);
    }
}
