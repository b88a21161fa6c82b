package io.shardgate.integration.random;

import io.shardgate.integration.bed.Answer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** What a run has seen, with its faults in groups. */
final class Findings {
    private static final int EXAMPLES = 2;
    private static final Pattern CONSTRUCT = Pattern.compile(
            "\\b(?:(?:LEFT|RIGHT) JOIN|NATURAL|USING|LATERAL|JSON_TABLE|RECURSIVE|GROUP BY|ROLLUP|HAVING|DISTINCT|OVER|EXISTS"
                    + "|ANY|ALL|UNION|EXCEPT|INTERSECT|LIMIT|INTO|MATCH|MAPJOIN|BROADCAST|REDISTRIBUTE|skew|GROUP_CONCAT|AVG)\\b");

    private final Map<String, List<String>> faults = new TreeMap<>();
    private final Map<String, Integer> counts = new TreeMap<>();

    synchronized void count(String what) {
        counts.merge(what, 1, Integer::sum);
    }

    synchronized int countOf(String what) {
        return counts.getOrDefault(what, 0);
    }

    void countAnswer(Answer answer) {
        count("queries");
        if (answer.failed()) {
            count("MySQL's error " + answer.failure().number());
        } else if (answer.results().getLast() instanceof Answer.Rows result
                && !result.rows().isEmpty()) {
            count("with rows");
        }
    }

    /** Errors are grouped by their text, and wrong answers by the constructs that are left after shrinking. */
    synchronized void add(Judge.Verdict verdict, String origin) {
        List<String> constructs = CONSTRUCT
                .matcher(verdict.trial().sql().text())
                .results()
                .map(match -> match.group())
                .distinct()
                .sorted()
                .toList();
        String group = verdict.fault() + (verdict.fault().startsWith("wrong") ? " with " + constructs : "");
        faults.computeIfAbsent(group, unused -> new ArrayList<>())
                .add("-- " + origin + "\n" + verdict.trial() + "\n" + verdict.difference());
    }

    /** {@code trials} were under way, so one of them is the cause. */
    synchronized void addDeath(String server, List<String> trials) {
        count(server + " died");
        faults.computeIfAbsent(server + " died", unused -> new ArrayList<>()).add(String.join("\n", trials));
    }

    synchronized boolean hasFaults() {
        return !faults.isEmpty();
    }

    synchronized String summary() {
        return counts.toString();
    }

    synchronized String report() {
        StringBuilder text = new StringBuilder(summary());
        faults.forEach((group, cases) -> {
            text.append("\n\n## ")
                    .append(group)
                    .append(" (")
                    .append(cases.size())
                    .append(")");
            cases.stream()
                    .sorted(Comparator.comparingInt(String::length))
                    .limit(EXAMPLES)
                    .forEach(example -> text.append('\n').append(example));
        });
        return text.append('\n').toString();
    }
}
