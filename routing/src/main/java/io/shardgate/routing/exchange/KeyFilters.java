package io.shardgate.routing.exchange;

import io.shardgate.routing.binding.BaseTable;
import io.shardgate.routing.binding.ColumnRef;
import io.shardgate.routing.binding.OpaqueTable;
import io.shardgate.routing.binding.QueryTable;
import io.shardgate.routing.binding.Relation;
import io.shardgate.routing.plan.Fragment;
import io.shardgate.routing.plan.Holes;
import io.shardgate.routing.plan.Step;
import io.shardgate.routing.route.Key;
import io.shardgate.routing.route.Narrowed;
import io.shardgate.routing.route.Route;
import io.shardgate.routing.splice.SqlTemplate;
import io.shardgate.routing.syntax.Expr;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Lets the keys of a small input filter a large one before it moves, and route it where they are its vindex's. Inputs
 * are taken from the smallest up, and each filters only larger ones, so no two wait for each other.
 */
final class KeyFilters {
    private static final int MOST_KEYS = 100_000;
    /** So few keys are worth a round trip just for the shards that they spare. */
    private static final double FEW_KEYS = 100;

    private static final double PROBE_COST = 30;
    private static final double KEY_COST = 0.4;

    private final Workshop shop;
    private final Map<ColumnRef, Step.KeyProbe> probes = new HashMap<>();
    private final Map<Relation, Unit> reduced = new HashMap<>();
    private final Set<Relation> reducing = new HashSet<>();

    /** The keys of {@code provider} allow {@code selectivity} of the values of {@code column}. */
    private record Filter(ColumnRef column, ColumnRef provider, Unit source, double keys, double selectivity) {}

    KeyFilters(Workshop shop) {
        this.shop = shop;
    }

    /** The unit under each filter from outside it that saves more than it costs, should the unit move. */
    Unit apply(Unit original) {
        Unit unit = original;
        for (Relation relation : original.relations()) {
            if (relation instanceof BaseTable table && !original.padded().contains(table)) {
                for (Filter filter : filtersOf(table, original)) {
                    unit = applied(filter, unit);
                }
            }
        }
        return unit;
    }

    private List<Filter> filtersOf(BaseTable table, Unit unit) {
        boolean inPlace = unit.copied().keySet().stream()
                .noneMatch(column -> column.relation().equals(table));
        boolean added = reducing.add(table);
        try {
            return table.columns().stream()
                    .filter(column -> inPlace || unit.copied().containsKey(column))
                    .flatMap(column -> shop.equalities().equalTo(column).stream()
                            .filter(partner -> !unit.has(partner) && mayProvide(partner.relation(), table))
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
            case BaseTable other -> bySize().compare(shop.leaves.of(other), shop.leaves.of(table)) < 0;
            case QueryTable query -> shop.queries.standsAlone(query) && Movability.isRepeatable(query.query());
            case OpaqueTable opaque -> false;
        };
    }

    /** Where statistics can't tell two tables apart, the better routed and then the filtered counts as smaller. */
    private Comparator<Unit> bySize() {
        return Comparator.<Unit>comparingDouble(unit -> Math.max(unit.rows(), FEW_KEYS))
                .thenComparing(unit -> unit.distribution() instanceof Distribution.Spread spread
                        ? spread.route().rank()
                        : Route.Rank.SCATTER)
                .thenComparing(unit -> unit.where().isEmpty())
                .thenComparingDouble(Unit::rows)
                .thenComparingInt(
                        unit -> shop.bindings.tables().indexOf(unit.relations().getFirst()));
    }

    private Filter filter(ColumnRef column, ColumnRef provider) {
        Unit source = reduced.get(provider.relation());
        if (source == null) {
            source = apply(shop.leaves.of(provider.relation()));
            reduced.put(provider.relation(), source);
        }
        double keys = shop.estimates.groups(List.of(provider), source.rows());
        double values = Math.max(shop.estimates.distinct(column, 1), shop.estimates.distinct(provider, 1));
        return new Filter(column, provider, source, keys, Math.min(1, keys / values));
    }

    private Unit applied(Filter filter, Unit unit) {
        Optional<Key> vindex = unit.distribution().placings().stream()
                .filter(placing -> placing.columns().equals(List.of(filter.column())))
                .flatMap(placing ->
                        placing.placer() instanceof Placing.ByVindex(Key key) ? Stream.of(key) : Stream.empty())
                .findFirst();
        Relation provider = filter.provider().relation();
        double scanned = provider instanceof BaseTable table && filter.source().rows() > FEW_KEYS
                ? shop.estimates.rows(table)
                : filter.source().rows();
        double cost = PROBE_COST + scanned * Estimates.ROW_SCANNED + filter.keys() * KEY_COST;
        boolean selective =
                provider instanceof QueryTable || !filter.source().where().isEmpty();
        boolean routes = vindex.isPresent()
                && shop.settings.mayTestEarly()
                && selective
                && filter.keys() <= FEW_KEYS
                && ((Distribution.Spread) unit.distribution()).route().rank().compareTo(Route.Rank.LIST) > 0;
        boolean saves = filter.keys() <= MOST_KEYS
                && (shop.settings.mayTestEarly() || PushFilters.leadsIndex(filter.column()))
                && unit.rows() * (1 - filter.selectivity())
                        > cost + filter.source().cost();
        Step.KeyProbe probe = probes.computeIfAbsent(filter.provider(), ignored -> probe(filter, cost));
        if (!(routes || saves) || unit.applied().contains(probe)) {
            return unit;
        }
        Narrowed.ByProbe route = vindex.map(key ->
                        new Narrowed.ByProbe(key, probe.name(), ((Distribution.Spread) unit.distribution()).route()))
                .orElse(null);
        Unit filtered = unit.filtered(
                SqlTemplate.of(new Holes.KeyFilter(unit.spell(filter.column()), probe.name(), route)),
                List.of(probe),
                filter.selectivity(),
                Lists.concat(filter.source().steps(), List.of(probe)));
        return route == null
                ? filtered
                : filtered.at(new Distribution.Spread(route, unit.distribution().placings()));
    }

    private Step.KeyProbe probe(Filter filter, double cost) {
        Unit source = filter.source();
        ColumnRef column = filter.provider();
        // With two rows a scalar subquery is an error, which the statement itself must get to raise.
        boolean scalar = column.relation() instanceof QueryTable table
                && table.origin() instanceof QueryTable.Subquery(Expr.Subquery subquery)
                && subquery.use() == Expr.Use.SCALAR;
        int most = scalar ? 1 : (int) Math.min(MOST_KEYS, Math.max(Estimates.FEW_ROWS, filter.keys() * 10));
        SqlTemplate sql = SqlTemplate.of(
                scalar ? "SELECT" : "SELECT DISTINCT",
                new Holes.Cells(List.of(SqlTemplate.of(source.spell(column)))),
                "FROM",
                source.fromAndWhere(),
                "LIMIT " + (most + 1),
                shop.mover.lockingClause(source));
        return new Step.KeyProbe(
                "keys of " + column + (probes.isEmpty() ? "" : " #" + (probes.size() + 1)),
                new Fragment(source.distribution().site(shop.home), sql),
                column.type().orElseThrow(),
                most,
                new Step.Estimate(filter.keys(), filter.keys() * shop.estimates.width(List.of(column)), cost));
    }
}
