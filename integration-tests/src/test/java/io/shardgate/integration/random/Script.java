package io.shardgate.integration.random;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What one session does, and the rows that it finds.
 *
 * @param options the client's connection properties
 */
record Script(Map<Table, List<String>> rows, List<String> options, List<Step> steps) {
    Script with(List<Step> otherSteps) {
        return new Script(rows, options, otherSteps);
    }

    /** Without the steps from one position up to another. */
    Script without(int from, int to) {
        List<Step> kept = new ArrayList<>(steps);
        kept.subList(from, to).clear();
        return with(kept);
    }

    Script with(int position, Step step) {
        List<Step> changed = new ArrayList<>(steps);
        changed.set(position, step);
        return with(changed);
    }

    Script with(Table table, List<String> otherRows) {
        Map<Table, List<String>> changed = new LinkedHashMap<>(rows);
        changed.put(table, otherRows);
        return new Script(changed, options, steps);
    }

    boolean insertsInto(Table table) {
        Pattern into = Pattern.compile("INTO (TABLE )?" + Pattern.quote(table.sql()) + " ");
        return steps.stream()
                .anyMatch(step -> into.matcher(step.statement().text()).find());
    }

    @Override
    public String toString() {
        return Stream.of(
                        options.stream().map(option -> "-- Connector/J has " + option),
                        rows.entrySet().stream()
                                .filter(table -> !table.getValue().isEmpty())
                                .map(table -> table.getKey().insert(table.getValue()) + ";"),
                        steps.stream().map(Step::toString))
                .flatMap(lines -> lines)
                .collect(Collectors.joining("\n"));
    }
}
