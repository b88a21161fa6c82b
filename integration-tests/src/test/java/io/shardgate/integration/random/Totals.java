package io.shardgate.integration.random;

import io.shardgate.integration.bed.Answer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;

/** What a run of writes has seen, by kind of statement and outcome, and its faults in groups. */
final class Totals {
    private static final int EXAMPLES = 4;

    private final Map<Step.Kind, Map<Outcome, Integer>> counts = new EnumMap<>(Step.Kind.class);
    private final Map<Integer, Integer> errors = new TreeMap<>();
    private final Map<String, Integer> refusals = new TreeMap<>();
    private final Map<String, List<String>> cases = new TreeMap<>();

    enum Outcome {
        /** Both sides succeeded, and changed or returned some row. */
        ROWS,
        NO_ROWS,
        SAME_ERROR,
        REFUSED,
        /** MySQL agrees with Shardgate under another of its plans. */
        MYSQLS,
        FAULT
    }

    synchronized void add(Step step, Referee.Call call) {
        Outcome outcome = switch (call.answer().results().getLast()) {
            case Answer.Ok ok -> ok.affectedRows() > 0 ? Outcome.ROWS : Outcome.NO_ROWS;
            case Answer.Rows result -> result.rows().isEmpty() ? Outcome.NO_ROWS : Outcome.ROWS;
            case Answer.Failure failure
            when call.refused() -> {
                refusals.merge(failure.message().replaceAll("\\d+", "N"), 1, Integer::sum);
                yield Outcome.REFUSED;
            }
            case Answer.Failure failure -> {
                errors.merge(failure.number(), 1, Integer::sum);
                yield Outcome.SAME_ERROR;
            }
        };
        count(step, outcome);
    }

    synchronized void add(Step step, Outcome outcome, String kind, String text) {
        count(step, outcome);
        cases.computeIfAbsent(group(outcome, kind), unused -> new ArrayList<>()).add(text);
    }

    private void count(Step step, Outcome outcome) {
        counts.computeIfAbsent(step.kind(), unused -> new EnumMap<>(Outcome.class))
                .merge(outcome, 1, Integer::sum);
    }

    private static String group(Outcome outcome, String kind) {
        return (outcome == Outcome.FAULT ? "Fault: " : "MySQL under another plan: ") + kind;
    }

    synchronized int faultsLike(String kind) {
        return cases.getOrDefault(group(Outcome.FAULT, kind), List.of()).size();
    }

    synchronized int count(Outcome outcome) {
        return counts.values().stream()
                .mapToInt(line -> line.getOrDefault(outcome, 0))
                .sum();
    }

    synchronized String summary() {
        StringBuilder text = new StringBuilder(line(
                "", "all", Arrays.stream(Outcome.values()).map(Totals::name).toArray()));
        counts.forEach((kind, line) -> text.append(line(name(kind), outcome -> line.getOrDefault(outcome, 0))));
        text.append(line("all", this::count));
        text.append("Same errors: ").append(errors).append('\n');
        refusals.forEach((message, count) -> text.append("Refused %d: %s\n".formatted(count, message)));
        cases.forEach((group, found) -> text.append("%s (%d)\n".formatted(group, found.size())));
        return text.toString();
    }

    private static String name(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT).replace('_', ' ');
    }

    private static String line(String title, ToIntFunction<Outcome> count) {
        int[] numbers = Arrays.stream(Outcome.values()).mapToInt(count).toArray();
        return line(
                title,
                IntStream.of(numbers).sum(),
                IntStream.of(numbers).boxed().toArray());
    }

    private static String line(String title, Object all, Object[] cells) {
        return "%-24s%8s".formatted(title, all) + "%12s".repeat(cells.length).formatted(cells) + "\n";
    }

    synchronized void writeTo(Path file) {
        try {
            Files.writeString(file, report());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    synchronized String report() {
        StringBuilder text = new StringBuilder(summary());
        cases.forEach((group, found) -> found.stream()
                .sorted(Comparator.comparingInt(String::length))
                .limit(EXAMPLES)
                .forEach(example -> text.append("\n## %s\n%s\n".formatted(group, example))));
        return text.toString();
    }
}
