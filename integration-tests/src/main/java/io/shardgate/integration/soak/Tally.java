package io.shardgate.integration.soak;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** What has happened in a run, and what should not have. */
final class Tally {
    private static final int EXAMPLES = 2;

    private final Map<String, Long> events = new TreeMap<>();
    private final Map<String, Outcomes> tasks = new TreeMap<>();
    private final Map<String, List<String>> violations = new LinkedHashMap<>();

    private static final class Outcomes {
        long successes;
        final Map<Integer, Long> errors = new TreeMap<>();
    }

    synchronized void count(String event) {
        events.merge(event, 1L, Long::sum);
    }

    synchronized void succeeded(Task task) {
        outcomes(task).successes++;
    }

    synchronized void failed(Task task, int errorNumber) {
        outcomes(task).errors.merge(errorNumber, 1L, Long::sum);
    }

    synchronized long successes(Task task) {
        return outcomes(task).successes;
    }

    void violated(String what) {
        violated(what, "");
    }

    synchronized void violated(String what, String example) {
        violations.computeIfAbsent(what, first -> new ArrayList<>()).add(example);
    }

    synchronized boolean isClean() {
        return violations.isEmpty();
    }

    synchronized String report() {
        StringBuilder report = new StringBuilder("    Done  Task {error number=times; 0 is a lost connection}\n");
        tasks.forEach(
                (task, outcomes) -> report.append("%8d  %s %s\n".formatted(outcomes.successes, task, outcomes.errors)));
        report.append('\n');
        events.forEach((event, count) -> report.append("%8d  %s\n".formatted(count, event)));
        report.append('\n');
        violations.forEach((what, examples) -> {
            report.append("FAILED (%d): %s\n".formatted(examples.size(), what));
            examples.stream()
                    .filter(example -> !example.isEmpty())
                    .limit(EXAMPLES)
                    .forEach(example -> report.append("    ").append(example).append('\n'));
        });
        return report + (isClean() ? "All invariants held.\n" : "");
    }

    private Outcomes outcomes(Task task) {
        return tasks.computeIfAbsent(task.name(), first -> new Outcomes());
    }
}
