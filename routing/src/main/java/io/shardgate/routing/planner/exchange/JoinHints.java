package io.shardgate.routing.planner.exchange;

import static java.util.Objects.requireNonNull;

import io.shardgate.routing.plan.ExchangePlan;
import io.shardgate.routing.planner.analysis.BoundStatement;
import io.shardgate.routing.planner.analysis.Colocation;
import io.shardgate.routing.planner.analysis.Verdict;
import io.shardgate.routing.semantics.binding.Block;
import io.shardgate.routing.semantics.binding.ColumnRef;
import io.shardgate.routing.semantics.binding.QueryTable;
import io.shardgate.routing.semantics.binding.Relation;
import io.shardgate.routing.sql.hints.Hint;
import io.shardgate.routing.support.Lists;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/** A statement's MAPJOIN, BROADCAST, REDISTRIBUTE and skew hints: which apply where, and what became of each. */
final class JoinHints {
    private final JoinSettings settings;
    private final List<Move> moves = new ArrayList<>();
    private final List<Skewed> skews = new ArrayList<>();
    /** Keyed by the hint's text, so that a hint in an inlined CTE is reported once for all its uses. */
    private final Map<String, ExchangePlan.HintNote> notes = new LinkedHashMap<>();

    /** A hint that a candidate plan obeys. If {@code choosesPlan}, that plan beats cheaper ones without a hint. */
    record Use(String hint, String outcome, boolean choosesPlan) {}

    /** A skew hint that matches a redistribution; each group of {@code values} follows the order of its keys. */
    record Skew(String hint, List<List<String>> values) {
        Use inJoin() {
            return new Use(hint, "hot rows are spread and their partners broadcast", false);
        }

        Use inGrouping() {
            return new Use(hint, "each shard aggregates before rows are redistributed", false);
        }
    }

    private record Move(String hint, boolean broadcast, Relation relation) {}

    private record Skewed(Hint.Skew hint, List<Relation> relations, List<ColumnRef> columns) {}

    JoinHints(BoundStatement statement, JoinSettings settings) {
        this.settings = settings;
        for (Block block : statement.bindings().blocks()) {
            HintTargets targets = new HintTargets(statement, block);
            for (Hint hint : BlockNames.hintsOf(block, statement.tokens())) {
                switch (hint) {
                    case Hint.Move move -> unused(hint, add(move, targets));
                    case Hint.Skew skew -> unused(hint, add(skew, targets));
                    case Hint.Malformed malformed -> unused(hint, malformed.reason());
                    case Hint.BlockName name -> {}
                }
            }
        }
    }

    /** Registers the hint, and returns the reason to report if no plan uses it. */
    private String add(Hint.Move hint, HintTargets targets) {
        if (hint.kind() == Hint.Move.Kind.MAPJOIN && settings.ignoreMapjoinHint()) {
            return "ignore_mapjoin_hint is on";
        }
        boolean broadcast = hint.kind() != Hint.Move.Kind.REDISTRIBUTE;
        return targets.relations(hint.tables(), hint.block())
                .then(found -> {
                    found.stream()
                            .flatMap(List::stream)
                            .forEach(relation -> moves.add(new Move(hint.text(), broadcast, relation)));
                    return Verdict.yes(
                            broadcast
                                    ? "its input need not move for a join, or is the preserved side of one"
                                    : "its input need not move, or has no join or group key to be hashed by");
                })
                .orElseGet(Function.identity());
    }

    private String add(Hint.Skew hint, HintTargets targets) {
        if (settings.skew() == JoinSettings.SkewOption.OFF) {
            return "skew_option is off";
        }
        return targets.relations(hint.tables(), hint.block())
                .then(found -> {
                    int uses = found.stream().mapToInt(List::size).min().orElse(0);
                    for (int use = 0; use < uses; use++) {
                        int index = use;
                        List<Relation> relations = Lists.map(found, each -> each.get(index));
                        switch (targets.columns(hint.columns(), relations)) {
                            case Verdict.Yes<List<ColumnRef>>(List<ColumnRef> columns) ->
                                skews.add(new Skewed(hint, relations, columns));
                            case Verdict.No<List<ColumnRef>>(String reason) -> {
                                return Verdict.<String>no(reason);
                            }
                        }
                    }
                    return Verdict.yes("no rows are redistributed by just these columns"
                            + (hint.values().isEmpty() ? " for a grouping, and a join needs values" : ""));
                })
                .orElseGet(Function.identity());
    }

    private void unused(Hint hint, String reason) {
        notes.putIfAbsent(hint.text(), new ExchangePlan.HintNote(hint.text(), false, reason));
    }

    void used(List<Use> uses) {
        uses.forEach(use -> notes.put(use.hint(), new ExchangePlan.HintNote(use.hint(), true, use.outcome())));
    }

    List<ExchangePlan.HintNote> notes() {
        return List.copyOf(notes.values());
    }

    /** The hints that broadcast the sub-plan. They apply only if they name all its tables but reference tables. */
    List<Use> broadcasting(SubPlan subPlan) {
        List<Move> named = Lists.filter(moves, move -> move.broadcast() && holds(subPlan, move.relation()));
        boolean all = subPlan.relations().stream()
                .allMatch(relation -> Colocation.isReplicated(relation, null)
                        || named.stream().anyMatch(move -> holds(relation, move.relation())));
        return all ? Lists.map(named, move -> new Use(move.hint(), "broadcast", true)) : List.of();
    }

    /** The hints that redistribute the sub-plan. A used hint doesn't apply again to joins of its relation. */
    List<Use> redistributing(SubPlan subPlan) {
        return moves.stream()
                .filter(move -> !move.broadcast() && holds(subPlan, move.relation()))
                .filter(move -> subPlan.relations().size() == 1
                        || !requireNonNull(notes.get(move.hint())).used())
                .map(move -> new Use(move.hint(), "redistributed", true))
                .toList();
    }

    List<Skew> skews(SubPlan subPlan, List<ColumnRef> keys) {
        List<ColumnRef> origins = Lists.map(keys, JoinHints::origin);
        List<Skew> matching = new ArrayList<>();
        for (Skewed skew : skews) {
            List<ColumnRef> hinted = Lists.map(skew.columns(), JoinHints::origin);
            boolean sameInput = skew.relations().size() == 1
                    || skew.relations().stream().allMatch(relation -> holds(subPlan, relation));
            if (sameInput && Set.copyOf(hinted).equals(Set.copyOf(origins))) {
                List<Integer> positions = Lists.map(origins, hinted::indexOf);
                List<List<String>> values = Lists.map(skew.hint().values(), group -> Lists.map(positions, group::get));
                matching.add(new Skew(skew.hint().text(), values));
            }
        }
        return matching;
    }

    private static ColumnRef origin(ColumnRef column) {
        return column.origin().orElse(column);
    }

    private static boolean holds(SubPlan subPlan, Relation named) {
        return subPlan.relations().stream().anyMatch(relation -> holds(relation, named));
    }

    private static boolean holds(Relation relation, Relation named) {
        return relation.equals(named)
                || (relation instanceof QueryTable table
                        && table.query().allRelations().contains(named));
    }
}
