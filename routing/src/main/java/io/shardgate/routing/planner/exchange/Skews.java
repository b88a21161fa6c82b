package io.shardgate.routing.planner.exchange;

import io.shardgate.routing.plan.Movement;
import io.shardgate.routing.planner.statistics.ColumnStatistics;
import io.shardgate.routing.semantics.binding.BaseTable;
import io.shardgate.routing.semantics.binding.ColumnRef;
import io.shardgate.routing.support.Lists;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Finds the hot values of a key that rows are to be redistributed by: from hints first, then from statistics. */
record Skews(ExchangePlanningContext planning) {
    private static final int MOST_HOT_VALUES = 10;

    /** The hot keys for each side's exchange, and the skew hints that supplied them. */
    record InJoin(List<Movement.HotKey> left, List<Movement.HotKey> right, List<JoinHints.Use> hints) {}

    /** A hot key. {@code values} are SQL literals, one for each column of the key. */
    private record Hot(List<String> values, boolean onLeft, boolean hinted, double rows) {}

    /**
     * A hot key's rows on one side are sent round-robin, and the other side's matching rows are broadcast. The
     * preserved side of an outer join is never broadcast, because each shard could NULL-extend its rows.
     */
    InJoin inJoin(
            SubPlan left,
            List<ColumnRef> leftKeys,
            SubPlan right,
            List<ColumnRef> rightKeys,
            List<HashForm> forms,
            boolean outer) {
        List<JoinHints.Use> hints = new ArrayList<>();
        List<Hot> hot = Stream.concat(
                        hot(left, leftKeys, true, hints).stream(),
                        outer ? Stream.empty() : hot(right, rightKeys, false, hints).stream())
                // Where a value is hot on both sides, the first entry decides.
                .sorted(Comparator.comparing((Hot value) -> !value.hinted())
                        .thenComparingDouble(value -> -value.rows()))
                .toList();
        Function<Boolean, List<Movement.HotKey>> forSide = isLeft -> hot.stream()
                .filter(value -> !value.values().contains("NULL"))
                .map(value -> new Movement.HotKey(
                        String.join(" ", value.values()),
                        HashForm.hash(forms, value.values(), false),
                        isLeft == value.onLeft()))
                .toList();
        return new InJoin(forSide.apply(true), forSide.apply(false), hints);
    }

    boolean isHot(SubPlan subPlan, List<ColumnRef> keys) {
        return !hot(subPlan, keys, true, new ArrayList<>()).isEmpty();
    }

    /** Whether redistributing unaggregated rows by the grouping keys would overload one shard. */
    boolean inGrouping(SubPlan subPlan, List<ColumnRef> keys) {
        List<JoinHints.Skew> hinted = planning.hints.skews(subPlan, keys);
        planning.hints.used(Lists.map(hinted, JoinHints.Skew::inGrouping));
        Predicate<ColumnRef> hasHotNull =
                key -> planning.estimates.of(key).stream().anyMatch(column -> isHot(column.nullShare()));
        return !hinted.isEmpty()
                || !detected(subPlan, keys, true).isEmpty()
                || (planning.settings.skew() != JoinSettings.SkewOption.OFF
                        && keys.stream().allMatch(hasHotNull));
    }

    private List<Hot> hot(SubPlan subPlan, List<ColumnRef> keys, boolean onLeft, List<JoinHints.Use> used) {
        List<Hot> hot = new ArrayList<>();
        for (JoinHints.Skew hint : planning.hints.skews(subPlan, keys)) {
            hint.values().forEach(values -> hot.add(new Hot(values, onLeft, true, subPlan.rows())));
            if (!hint.values().isEmpty()) {
                used.add(hint.inJoin());
            }
        }
        return hot.isEmpty() ? detected(subPlan, keys, onLeft) : hot;
    }

    /** Hot keys from statistics, which are for single columns: a composite key needs a hot value in each column. */
    private List<Hot> detected(SubPlan subPlan, List<ColumnRef> keys, boolean onLeft) {
        boolean baseTable =
                subPlan.relations().size() == 1 && subPlan.relations().getFirst() instanceof BaseTable;
        if (planning.settings.skew() == JoinSettings.SkewOption.OFF
                || (planning.settings.skew() == JoinSettings.SkewOption.LAZY && !baseTable)) {
            return List.of();
        }
        List<List<ColumnStatistics.Common>> common = Lists.map(
                keys,
                key -> planning.estimates.of(key).stream()
                        .flatMap(column -> column.common().stream())
                        .filter(value -> isHot(value.share()))
                        .limit(MOST_HOT_VALUES)
                        .toList());
        if (common.stream().anyMatch(List::isEmpty)) {
            return List.of();
        }
        List<String> rest = common.stream()
                .skip(1)
                .map(values -> values.getFirst().literal())
                .toList();
        return Lists.map(
                common.getFirst(),
                value -> new Hot(
                        Lists.concat(List.of(value.literal()), rest), onLeft, false, subPlan.rows() * value.share()));
    }

    /** A value with this share of the rows is hot if its shard would get over three times the rows of any other. */
    private boolean isHot(double share) {
        return 1 + planning.estimates.homeShards() * share / (1 - share) > 3;
    }
}
