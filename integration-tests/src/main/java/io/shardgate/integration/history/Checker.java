package io.shardgate.integration.history;

import io.shardgate.integration.history.Violation.Anomaly;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * Judges a history by the lists that the shards hold in the end. A list only grows, so what a read shows of it is a
 * prefix of the stored list, and the rest names exactly the commits that the read lacks.
 */
public final class Checker {
    private static final String STORED = "the stored lists";

    private final Map<Long, Append> appends;
    private final Map<Long, String> stored;
    private final Map<Long, List<Append>> appendsByList = new HashMap<>();
    private final List<Violation> violations = new ArrayList<>();

    private Checker(Collection<Append> appends, Map<Long, String> stored) {
        this.appends = appends.stream().collect(Collectors.toMap(Append::id, Function.identity()));
        this.stored = stored;
    }

    public static List<Violation> check(Collection<Append> appends, Collection<Read> reads, Map<Long, String> stored) {
        Checker checker = new Checker(appends, stored);
        stored.forEach(checker::index);
        appends.forEach(checker::checkStored);
        reads.stream().filter(checker::showsStoredStates).forEach(checker::checkCommits);
        return checker.violations;
    }

    private void index(long list, String items) {
        List<Append> found = new ArrayList<>();
        Set<Long> ids = new HashSet<>();
        for (String item : items.isEmpty() ? new String[0] : items.split(" ")) {
            Append append = appends.get(Long.valueOf(item));
            if (append == null || !append.lists().contains(list) || !ids.add(append.id())) {
                report(Anomaly.UNEXPECTED, STORED, "list %d has %s once too often".formatted(list, item));
            }
            if (append != null) {
                found.add(append);
            }
        }
        appendsByList.put(list, found);
    }

    private void checkStored(Append append) {
        long copies = append.lists().stream()
                .filter(list -> appendsOf(list).contains(append))
                .count();
        if (copies == 0 && append.outcome() == Append.Outcome.ACKNOWLEDGED) {
            report(Anomaly.LOST, STORED, append.toString());
        } else if (copies > 0 && copies < append.lists().size()) {
            report(Anomaly.TORN, STORED, append.toString());
        } else if (copies > 0 && append.outcome() == Append.Outcome.REFUSED) {
            report(Anomaly.UNEXPECTED, STORED, append.toString());
        }
    }

    private boolean showsStoredStates(Read read) {
        Map<Long, String> first = new HashMap<>();
        for (Read.Row row : read.rows()) {
            if (!stored.getOrDefault(row.list(), "").startsWith(row.items())) {
                report(Anomaly.DIRTY, read, "shows " + row);
                return false;
            }
            if (!first.computeIfAbsent(row.list(), list -> row.items()).equals(row.items())) {
                report(Anomaly.UNREPEATABLE, read, "shows two states of list " + row.list());
                return false;
            }
        }
        return true;
    }

    private void checkCommits(Read read) {
        Set<Append> shown = new HashSet<>();
        List<Append> lacking = new ArrayList<>();
        lengths(read).forEach((list, length) -> {
            List<Append> all = appendsOf(list);
            int end = Math.min(length, all.size());
            shown.addAll(all.subList(0, end));
            lacking.addAll(all.subList(end, all.size()));
        });
        Optional<Append> latest =
                shown.stream().filter(append -> orders(read, append)).max(Comparator.comparingLong(Append::sent));
        Optional<Append> torn = lacking.stream().filter(shown::contains).findFirst();
        if (torn.isPresent()) {
            report(Anomaly.TORN, read, "shows part of " + torn.get());
            return;
        }
        for (Append append : lacking) {
            if (!orders(read, append)) {
                continue;
            }
            if (latest.isPresent() && append.wasAcknowledgedBefore(latest.get().sent())) {
                report(Anomaly.MISORDERED, read, "shows %s without %s".formatted(latest.get(), append));
                return;
            }
            if (append.wasAcknowledgedBefore(read.began())) {
                report(Anomaly.STALE, read, "lacks " + append);
                return;
            }
        }
    }

    private static boolean orders(Read read, Append append) {
        return read.oneMoment() || read.proxy() == append.proxy();
    }

    private static Map<Long, Integer> lengths(Read read) {
        Map<Long, Integer> lengths = new TreeMap<>();
        read.rows()
                .forEach(row -> lengths.put(row.list(), (int)
                        row.items().chars().filter(c -> c == ' ').count()));
        return lengths;
    }

    private List<Append> appendsOf(long list) {
        return appendsByList.getOrDefault(list, List.of());
    }

    private void report(Anomaly anomaly, Read read, String detail) {
        report(anomaly, read.kind(), "a read through proxy %d at %d %s".formatted(read.proxy(), read.began(), detail));
    }

    private void report(Anomaly anomaly, String where, String detail) {
        violations.add(new Violation(anomaly, where, detail));
    }
}
