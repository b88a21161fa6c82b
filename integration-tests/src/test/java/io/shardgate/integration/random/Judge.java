package io.shardgate.integration.random;

import io.shardgate.integration.bed.Answer;
import io.shardgate.integration.bed.Sql;
import io.shardgate.integration.bed.Twin;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Runs trials on one pair of sessions. Warnings aren't compared, as their number depends on MySQL's own plan. */
final class Judge {
    /** With semijoins or hashed set operations, MySQL 8.4 itself sometimes answers wrongly. */
    static final String PLANS = "SET optimizer_switch = 'default,semijoin=off,hash_set_operations=off%s'";

    private static final String USUAL_PLANS = PLANS.formatted("");

    static final List<String> OTHER_PLANS = List.of(
            "derived_merge=off",
            "materialization=off",
            "derived_merge=off,derived_condition_pushdown=off,subquery_materialization_cost_based=off",
            "block_nested_loop=off,index_condition_pushdown=off,index_merge=off,skip_scan=off");
    private static final String USUAL_JOINS = "SET auto_convert_join = DEFAULT, mapjoin_smalltable_size = DEFAULT,"
            + " mapjoin_total_size = DEFAULT, ignore_mapjoin_hint = DEFAULT, skew_option = DEFAULT";
    private static final int MOST_SHRINKING_RUNS = 200;
    /** Two locking queries could deadlock. */
    private static final Object LOCKING = new Object();

    private final Twin proxy;
    private final Twin mysql;

    /** {@code fault} names the kind of difference, and is empty when there is none. */
    record Verdict(Trial trial, List<Answer> actual, List<Answer> expected, String fault) {
        String difference() {
            List<String> ours = facts(actual, trial);
            List<String> theirs = facts(expected, trial);
            return "  only Shardgate: " + without(ours, theirs) + "\n  only MySQL:     " + without(theirs, ours)
                    + Stream.of(actual.getFirst(), expected.getFirst())
                            .filter(Answer::failed)
                            .map(answer -> "\n  " + answer.failure())
                            .collect(Collectors.joining());
        }
    }

    Judge(Twin twin) {
        proxy = twin;
        mysql = new Twin(twin.reference(), twin.reference());
        twin.assertSame(USUAL_PLANS);
    }

    Verdict judge(Trial trial) {
        return judge(trial, run(mysql, trial));
    }

    /** Whether MySQL gives Shardgate's answer too, under another of its own plans. */
    boolean mysqlIsOfTwoMinds(Verdict verdict) {
        Trial trial = verdict.trial();
        Predicate<Sql> agrees =
                sql -> fault(verdict.actual(), run(mysql, trial, sql), trial).isEmpty();
        boolean found = agrees.test(SeparateCommonTables.apply(trial.sql()))
                || OTHER_PLANS.stream().anyMatch(flags -> {
                    mysql.ask(PLANS.formatted("," + flags)).ok();
                    return agrees.test(trial.sql());
                });
        mysql.ask(USUAL_PLANS).ok();
        return found;
    }

    /** The simplest trial found that shows the same kind of fault. */
    Verdict shrink(Verdict found) {
        Verdict smallest = found;
        Verdict beforePass;
        int runs = 0;
        do {
            beforePass = smallest;
            List<Trial> candidates = smallest.trial().simplifications();
            for (int index = 0; index < candidates.size() && runs < MOST_SHRINKING_RUNS; index++) {
                Trial candidate = candidates.get(index);
                List<Answer> expected = run(mysql, candidate);
                if (expected.getFirst().failed() == found.expected().getFirst().failed()) {
                    runs++;
                    Verdict verdict = judge(candidate, expected);
                    if (verdict.fault().equals(found.fault()) && !mysqlIsOfTwoMinds(verdict)) {
                        smallest = verdict;
                        candidates = candidate.simplifications();
                        index--;
                    }
                }
            }
        } while (!smallest.equals(beforePass));
        return smallest;
    }

    private Verdict judge(Trial trial, List<Answer> expected) {
        if (!trial.settings().isEmpty()) {
            proxy.ask(trial.settings()).ok();
        }
        List<Answer> actual = run(proxy, trial);
        if (!trial.settings().isEmpty()) {
            proxy.ask(USUAL_JOINS).ok();
        }
        return new Verdict(trial, actual, expected, fault(actual, expected, trial));
    }

    private static List<Answer> run(Twin side, Trial trial) {
        return run(side, trial, trial.sql());
    }

    private static List<Answer> run(Twin side, Trial trial, Sql sql) {
        synchronized (sql.text().contains(Trial.LOCKING) ? LOCKING : side) {
            if (!trial.begin().isEmpty()) {
                side.ask(trial.begin()).ok();
            }
            List<Answer> answers = new ArrayList<>(List.of(side.ask(sql)));
            requireServers(answers.getFirst());
            if (!trial.followUp().isEmpty() && !answers.getFirst().failed()) {
                answers.add(side.ask(trial.followUp()));
                side.ask("SET @v0 = NULL, @v1 = NULL, @v2 = NULL, @v3 = NULL").ok();
            }
            if (!trial.begin().isEmpty()) {
                side.ask("COMMIT").ok();
            }
            return answers;
        }
    }

    private static String fault(List<Answer> actual, List<Answer> expected, Trial trial) {
        List<String> ours = facts(actual, trial);
        List<String> theirs = facts(expected, trial);
        if (ours.equals(theirs)) {
            return "";
        } else if (actual.getFirst().failed()) {
            return nameOf(actual.getFirst().failure());
        } else if (expected.getFirst().failed()) {
            return "no error " + expected.getFirst().failure().number();
        }
        return Stream.concat(without(ours, theirs).stream(), without(theirs, ours).stream())
                .map(fact -> "wrong " + fact.substring(0, fact.indexOf(' ')))
                .min(Comparator.naturalOrder())
                .orElse("wrong order");
    }

    static void requireServers(Answer answer) {
        if (answer.results().getLast() instanceof Answer.Failure failure
                && (failure.number() == 0 || failure.message().contains("is unavailable"))) {
            throw new AssertionError("A server went away: " + failure);
        }
    }

    /** The same for errors that differ only in the names and numbers that they quote. */
    static String nameOf(Answer.Failure failure) {
        return "error " + failure.number() + ": "
                + failure.message().replaceAll("(?s)'.*'", "'..'").replaceAll("\\d+", "N");
    }

    private static List<String> facts(List<Answer> answers, Trial trial) {
        List<String> facts = new ArrayList<>();
        answers.forEach(answer ->
                facts.addAll(facts(answer, facts.isEmpty(), trial.sql().inOrder())));
        return facts;
    }

    static List<String> facts(Answer answer, boolean withTypes, boolean inOrder) {
        List<String> facts = new ArrayList<>();
        switch (answer.results().getLast()) {
            case Answer.Rows result -> {
                facts.add("names " + answer.columnNames());
                if (withTypes) {
                    facts.add("types "
                            + result.columns().stream().map(Judge::kind).toList());
                }
                facts.addAll(new Answer.Rows(List.of(), result.rows()).facts(inOrder));
            }
            case Answer.Ok ok -> facts.add("count " + ok.affectedRows());
            case Answer.Failure failure -> facts.add("error " + failure.number());
        }
        return facts;
    }

    /** MySQL's own temporary tables change the width of a type, but not its kind. */
    private static String kind(Answer.Column column) {
        return column.type()
                .replaceFirst("( UNSIGNED|_UNSIGNED)?/.*", "")
                .replaceFirst(".*INT$|BOOLEAN", "integer")
                .replaceFirst(".*(CHAR|TEXT)|ENUM|SET", "text")
                .replaceFirst(".*(BINARY|BLOB)", "bytes");
    }

    /** The first few lines that the others lack. */
    static List<String> without(List<String> lines, List<String> others) {
        Map<String, Integer> unmatched = new HashMap<>();
        others.forEach(line -> unmatched.merge(line, 1, Integer::sum));
        return lines.stream()
                .filter(line -> unmatched.merge(line, -1, Integer::sum) < 0)
                .limit(4)
                .toList();
    }
}
