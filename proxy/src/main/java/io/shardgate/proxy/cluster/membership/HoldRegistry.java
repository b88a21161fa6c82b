package io.shardgate.proxy.cluster.membership;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.stream.Collectors;

/** The holds that this proxy enforces: its own, and those that it has read from the other members' rows. */
final class HoldRegistry {
    private final Runnable changed;
    private final Map<String, Hold.Handler> handlers = new HashMap<>();
    private final Map<Long, Hold> own = new HashMap<>();
    private final Map<Long, Hold> foreign = new HashMap<>();
    private final Map<Long, Hold.Enforcement> enforced = new HashMap<>();

    /** @param changed is called when there is something new to report to the home */
    HoldRegistry(Runnable changed) {
        this.changed = changed;
    }

    synchronized void register(String kind, Hold.Handler handler) {
        handlers.put(kind, handler);
        foreign.forEach(this::enforce);
    }

    /** The future completes when the hold is drained on this proxy. */
    synchronized CompletableFuture<?> addOwn(long id, Hold hold) {
        Hold.Handler handler = handlers.get(hold.kind());
        if (handler == null) {
            throw new IllegalStateException("no handler enforces holds of kind " + hold.kind());
        }
        Hold.Enforcement enforcement = handler.begin(hold, true);
        own.put(id, hold);
        enforced.put(id, enforcement);
        return enforcement.drained();
    }

    synchronized void removeAllOwn() {
        List.copyOf(own.keySet()).forEach(this::removeOwn);
    }

    synchronized void removeOwn(long id) {
        own.remove(id);
        release(id);
    }

    /** Enforces the other members' holds, and returns the ids of the enforced holds that they no longer list. */
    synchronized Set<Long> follow(Map<Long, Hold> holds) {
        foreign.putAll(holds);
        holds.forEach(this::enforce);
        return foreign.keySet().stream().filter(id -> !holds.containsKey(id)).collect(Collectors.toSet());
    }

    synchronized void removeForeign(long id) {
        foreign.remove(id);
        release(id);
    }

    synchronized boolean isDrained(long id) {
        Hold.Enforcement enforcement = enforced.get(id);
        return enforcement != null && enforcement.drained().state() == Future.State.SUCCESS;
    }

    synchronized Member.Report report(long version) {
        return new Member.Report(
                version,
                Map.copyOf(own),
                foreign.keySet().stream().filter(this::isDrained).collect(Collectors.toSet()));
    }

    synchronized int size() {
        return enforced.size();
    }

    private void enforce(long id, Hold hold) {
        Hold.Handler handler = handlers.get(hold.kind());
        if (handler != null && !enforced.containsKey(id)) {
            Hold.Enforcement enforcement = handler.begin(hold, false);
            enforced.put(id, enforcement);
            enforcement.drained().thenRun(changed);
        }
    }

    private void release(long id) {
        Hold.Enforcement enforcement = enforced.remove(id);
        if (enforcement != null) {
            enforcement.release().run();
        }
    }
}
