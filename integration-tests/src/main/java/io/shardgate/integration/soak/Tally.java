package io.shardgate.integration.soak;

import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ConcurrentSkipListMap;

/** What has happened in a run, and what should not have. */
final class Tally {
    private final Map<String, Long> events = new ConcurrentSkipListMap<>();
    private final Queue<String> violations = new ConcurrentLinkedQueue<>();

    void count(String event) {
        events.merge(event, 1L, Long::sum);
    }

    void violated(String what) {
        violations.add(what);
    }

    boolean isClean() {
        return violations.isEmpty();
    }

    String report() {
        StringBuilder report = new StringBuilder();
        events.forEach((event, count) -> report.append("%8d  %s%n".formatted(count, event)));
        violations.forEach(violation -> report.append("%nFAILED: %s".formatted(violation)));
        return report + (isClean() ? "%nAll invariants held, and memory is flat.%n" : "%n").formatted();
    }
}
