package io.shardgate.proxy.execution;

import io.shardgate.proxy.support.metrics.StatementListener;
import io.shardgate.routing.plan.Step;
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
public final class Trace implements StatementListener {
    private static final double NANOS_PER_MILLI = 1e6;

    private final List<Sent> sent = new ArrayList<>();
    private final Map<String, List<Outline>> measured = new HashMap<>();
    private Planning.@Nullable Planned replanned;

    public record Sent(Shard shard, byte[] sql) {}

    @Override
    public void sent(Shard shard, byte[] sql) {
        sent.add(new Sent(shard, sql));
    }

    @Override
    public void read(String step, Shard shard, long rows, long bytes, long startNanos) {
        note(step, "Read from %s: %d rows, %d bytes, %s".formatted(shard, rows, bytes, millisSince(startNanos)));
    }

    @Override
    public void moved(Step.Exchange exchange, Map<Shard, Long> rows, long bytes, long startNanos) {
        rows.forEach((shard, count) -> note(exchange.name(), "Received by %s: %d rows".formatted(shard, count)));
        note(exchange.name(), "Loading the rest: " + millisSince(startNanos));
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

    private static String millisSince(long startNanos) {
        return String.format(Locale.ROOT, "%.1f ms", (System.nanoTime() - startNanos) / NANOS_PER_MILLI);
    }
}
