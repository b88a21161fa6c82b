package io.shardgate.routing.planner.exchange;

import io.shardgate.routing.plan.Fragment;
import io.shardgate.routing.plan.Placeholders;
import io.shardgate.routing.plan.Step;
import io.shardgate.routing.plan.route.Narrowed;
import io.shardgate.routing.plan.route.Route;
import io.shardgate.routing.plan.route.VindexKey;
import io.shardgate.routing.semantics.binding.BaseTable;
import io.shardgate.routing.semantics.binding.ColumnRef;
import io.shardgate.routing.semantics.binding.OpaqueTable;
import io.shardgate.routing.semantics.binding.QueryTable;
import io.shardgate.routing.semantics.binding.Relation;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.support.Lists;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Semi-join reduction: the join keys of a small input filter a large input before it moves, and route it if they are
 * values of its vindex. An input filters only larger inputs, so the filters form no cycle.
 */
final class DynamicFilters {
    private static final int MOST_KEYS = 100_000;
    /** Up to this many keys, fetching them is worth a round trip just to narrow the route to fewer shards. */
    private static final double FEW_KEYS = 100;

    private static final double FETCH_COST = 30;
    private static final double KEY_COST = 0.4;

    private final ExchangePlanningContext planning;
    private final Map<ColumnRef, Step.KeyFetch> fetches = new HashMap<>();
    private final Map<Relation, SubPlan> reduced = new HashMap<>();
    private final Set<Relation> reducing = new HashSet<>();

    /** A candidate filter: the keys in {@code provider} match the share {@code selectivity} of {@code column}. */
    private record Filter(ColumnRef column, ColumnRef provider, SubPlan source, double keys, double selectivity) {}

    DynamicFilters(ExchangePlanningContext planning) {
        this.planning = planning;
    }

    /** Adds to a sub-plan that is about to move each dynamic filter that saves more than it costs. */
    SubPlan apply(SubPlan original) {
        SubPlan subPlan = original;
        for (Relation relation : original.relations()) {
            if (relation instanceof BaseTable table && !original.nullable().contains(table)) {
                for (Filter filter : filtersOf(table, original)) {
                    subPlan = applied(filter, subPlan);
                }
            }
        }
        return subPlan;
    }

    private List<Filter> filtersOf(BaseTable table, SubPlan subPlan) {
        boolean inPlace = subPlan.copied().keySet().stream()
                .noneMatch(column -> column.relation().equals(table));
        boolean added = reducing.add(table);
        try {
            return table.columns().stream()
                    .filter(column -> inPlace || subPlan.copied().containsKey(column))
                    .flatMap(column -> planning.equalities().equalTo(column).stream()
                            .filter(partner -> !subPlan.has(partner) && mayProvide(partner.relation(), table))
                            .map(partner -> filter(column, partner))
                            .min(Comparator.comparingDouble(Filter::selectivity))
                            .stream())
                    .sorted(Comparator.comparingDouble(Filter::selectivity))
                    .toList();
        } finally {
            if (added) {
                reducing.remove(table);
            }
        }
    }

    private boolean mayProvide(Relation provider, BaseTable table) {
        if (reducing.contains(provider)) {
            return false;
        }
        return switch (provider) {
            case BaseTable other -> bySize().compare(planning.leaves.of(other), planning.leaves.of(table)) < 0;
            case QueryTable query ->
                planning.queries.canMaterialize(query) && Materializability.isRepeatable(query.query());
            case OpaqueTable opaque -> false;
        };
    }

    /** Smallest first. Where row estimates tie, the narrower route and then the filtered table count as smaller. */
    private Comparator<SubPlan> bySize() {
        return Comparator.<SubPlan>comparingDouble(subPlan -> Math.max(subPlan.rows(), FEW_KEYS))
                .thenComparing(subPlan -> subPlan.distribution() instanceof Distribution.Partitioned partitioned
                        ? partitioned.route().rank()
                        : Route.Rank.SCATTER)
                .thenComparing(subPlan -> subPlan.where().isEmpty())
                .thenComparingDouble(SubPlan::rows)
                .thenComparingInt(subPlan ->
                        planning.bindings.tables().indexOf(subPlan.relations().getFirst()));
    }

    private Filter filter(ColumnRef column, ColumnRef provider) {
        SubPlan source = reduced.get(provider.relation());
        if (source == null) {
            source = apply(planning.leaves.of(provider.relation()));
            reduced.put(provider.relation(), source);
        }
        double keys = planning.estimates.groups(List.of(provider), source.rows());
        double values = Math.max(planning.estimates.distinct(column, 1), planning.estimates.distinct(provider, 1));
        return new Filter(column, provider, source, keys, Math.min(1, keys / values));
    }

    private SubPlan applied(Filter filter, SubPlan subPlan) {
        Optional<VindexKey> vindex = subPlan.distribution().partitionings().stream()
                .filter(partitioning -> partitioning.columns().equals(List.of(filter.column())))
                .flatMap(partitioning -> partitioning.placer() instanceof Partitioning.ByVindex(VindexKey key)
                        ? Stream.of(key)
                        : Stream.empty())
                .findFirst();
        Relation provider = filter.provider().relation();
        double scanned = provider instanceof BaseTable table && filter.source().rows() > FEW_KEYS
                ? planning.estimates.rows(table)
                : filter.source().rows();
        double cost = FETCH_COST + scanned * Estimates.ROW_SCANNED + filter.keys() * KEY_COST;
        boolean selective =
                provider instanceof QueryTable || !filter.source().where().isEmpty();
        boolean routes = vindex.isPresent()
                && planning.settings.mayTestEarly()
                && selective
                && filter.keys() <= FEW_KEYS
                && subPlan.route().rank().compareTo(Route.Rank.LIST) > 0;
        boolean saves = filter.keys() <= MOST_KEYS
                && (planning.settings.mayTestEarly() || PushFilters.leadsIndex(filter.column()))
                && subPlan.rows() * (1 - filter.selectivity())
                        > cost + filter.source().cost();
        Step.KeyFetch fetch = fetches.computeIfAbsent(filter.provider(), ignored -> fetch(filter, cost));
        if (!(routes || saves) || subPlan.applied().contains(fetch)) {
            return subPlan;
        }
        Narrowed.ByFetchedKeys route = vindex.map(key -> new Narrowed.ByFetchedKeys(key, fetch.name(), subPlan.route()))
                .orElse(null);
        SubPlan filtered = subPlan.filtered(
                SqlTemplate.of(new Placeholders.KeyFilter(subPlan.spell(filter.column()), fetch.name(), route)),
                List.of(fetch),
                filter.selectivity(),
                Lists.concat(filter.source().steps(), List.of(fetch)));
        return route == null
                ? filtered
                : filtered.at(new Distribution.Partitioned(
                        route, subPlan.distribution().partitionings()));
    }

    private Step.KeyFetch fetch(Filter filter, double cost) {
        SubPlan source = filter.source();
        ColumnRef column = filter.provider();
        // A scalar subquery with two rows gives no filter, so that the statement itself raises MySQL's error.
        boolean scalar = column.relation() instanceof QueryTable table && table.isSubquery(Expr.Use.SCALAR);
        int most = scalar ? 1 : (int) Math.min(MOST_KEYS, Math.max(Estimates.FEW_ROWS, filter.keys() * 10));
        SqlTemplate sql = SqlTemplate.of(
                scalar ? "SELECT" : "SELECT DISTINCT",
                new Placeholders.Cells(List.of(SqlTemplate.of(source.spell(column)))),
                "FROM",
                source.fromAndWhere(),
                "LIMIT " + (most + 1),
                planning.mover.lockingClause(source));
        return new Step.KeyFetch(
                "keys of " + column + (fetches.isEmpty() ? "" : " #" + (fetches.size() + 1)),
                new Fragment(source.distribution().site(planning.home), sql),
                column.type().orElseThrow(),
                most,
                new Step.Estimate(filter.keys(), filter.keys() * planning.estimates.width(List.of(column)), cost));
    }
}
