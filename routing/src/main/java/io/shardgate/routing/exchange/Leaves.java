package io.shardgate.routing.exchange;

import io.shardgate.routing.analysis.Colocation;
import io.shardgate.routing.binding.BaseTable;
import io.shardgate.routing.binding.ColumnRef;
import io.shardgate.routing.binding.QueryTable;
import io.shardgate.routing.binding.Relation;
import io.shardgate.routing.route.Route;
import io.shardgate.routing.splice.Splice;
import io.shardgate.routing.splice.SqlTemplate;
import io.shardgate.routing.syntax.Expr;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/** Makes the unit of a single relation: its rows where they are, under the filters that it can test alone. */
final class Leaves {
    /** For its unit, and the steps and fragments that come of it. */
    private static final int BYTES_PER_RELATION = 8 << 10;

    private final Workshop shop;
    private final Map<Relation, Unit> units = new HashMap<>();

    Leaves(Workshop shop) {
        this.shop = shop;
    }

    Unit of(Relation relation) {
        Unit unit = units.get(relation);
        if (unit == null) {
            shop.statement.tokens().memory().expect(BYTES_PER_RELATION);
            unit = relation instanceof BaseTable table
                    ? table(table)
                    : unitOf((QueryTable) relation, shop.queries.inPlace((QueryTable) relation));
            units.put(relation, unit);
        }
        return unit;
    }

    private Unit table(BaseTable table) {
        Colocation colocation = shop.statement.colocation();
        Route route = colocation
                .route(table)
                .orElseGet(() -> new Route.Fixed(
                        table.keyspace(), table.keyspace().shards().getFirst()));
        Distribution distribution = table.isReference()
                ? new Distribution.Everywhere(table.keyspace())
                : new Distribution.Spread(route, Placing.of(colocation.keysOf(table)));
        PushFilters filters = new PushFilters(shop, table);
        Unit unit = Unit.of(
                table, shop.text().text(table.source().span()), distribution, shop.estimates.rows(table), List.of());
        Splice text = shop.text(unit);
        List<Expr> own = filters.own();
        List<SqlTemplate> conditions = Lists.concat(
                own.stream()
                        .map(conjunct -> SqlTemplate.of("(", text.text(conjunct.span()), ")"))
                        .toList(),
                filters.implied(text));
        if (conditions.isEmpty()) {
            return unit;
        }
        SqlTemplate condition = SqlTemplate.join("AND", conditions);
        double selectivity = shop.estimates.matchingRows(table, route, condition) / unit.rows();
        return unit.filtered(condition, own, Math.min(1, selectivity), List.of());
    }

    static Unit unitOf(QueryTable table, PlannedQuery planned) {
        SqlTemplate from = SqlTemplate.of("(", planned.sql(), ") AS " + SqlTemplate.quote(table.name()));
        List<ColumnRef> columns = table.columns();
        // Names of our own serve also where the query's are missing, repeated or too long.
        List<String> names =
                IntStream.range(0, columns.size()).mapToObj(Mover::columnName).toList();
        Map<ColumnRef, String> spelling = new HashMap<>();
        columns.forEach(
                column -> spelling.put(column, SqlTemplate.quote(table.name()) + "." + names.get(column.index())));
        return new Unit(
                List.of(table),
                SqlTemplate.of(from, "(" + String.join(", ", names) + ")"),
                List.of(),
                spelling,
                planned.distributionAs(table),
                planned.rows(),
                Set.of(),
                Set.of(),
                planned.steps());
    }
}
