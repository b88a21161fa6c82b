package io.shardgate.proxy.execution;

import io.shardgate.routing.plan.explain.Outline;
import io.shardgate.vschema.Shard;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What a statement sent to which shard and what came of it, for VEXPLAIN. */
public final class Trace {
    private static final double NANOS_PER_MILLI = 1e6;

    private final List<Sent> sent = new ArrayList<>();
    private final Map<String, List<Outline>> measured = new HashMap<>();
    private Planning.@Nullable Planned replanned;

    public record Sent(Shard shard, byte[] sql) {}

    void add(Shard shard, byte[] sql) {
        sent.add(new Sent(shard, sql));
    }

    void yielded(String step, Shard shard, long rows, long bytes, long nanos) {
        note(step, "Read from %s: %d rows, %d bytes, %s".formatted(shard, rows, bytes, millis(nanos)));
    }

    void arrived(String step, Map<Shard, Long> rows, long nanos) {
        rows.forEach((shard, count) -> note(step, "Received by %s: %d rows".formatted(shard, count)));
        note(step, "Loading the rest: " + millis(nanos));
    }

    /** The query has restarted, so the measurements of its earlier attempts are dropped. */
    public void replanned(Planning.Planned plan) {
        measured.clear();
        replanned = plan;
    }

    public List<Sent> sent() {
        return Collections.unmodifiableList(sent);
    }

    public List<Outline> measured(String step) {
        return measured.getOrDefault(step, List.of());
    }

    public Optional<Planning.Planned> secondPlan() {
        return Optional.ofNullable(replanned);
    }

    private void note(String step, String line) {
        measured.computeIfAbsent(step, ignored -> new ArrayList<>()).add(new Outline(line));
    }

    private static String millis(long nanos) {
        return String.format(Locale.ROOT, "%.1f ms", nanos / NANOS_PER_MILLI);
    }
}
