package io.shardgate.routing.exchange;

import static java.util.Objects.requireNonNull;

import io.shardgate.routing.binding.BaseTable;
import io.shardgate.routing.binding.ColumnRef;
import io.shardgate.routing.binding.QueryTable;
import io.shardgate.routing.catalog.ColumnSchema;
import io.shardgate.routing.catalog.IndexSchema;
import io.shardgate.routing.plan.CopyLayout;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.Fragment;
import io.shardgate.routing.plan.Holes;
import io.shardgate.routing.plan.Movement;
import io.shardgate.routing.plan.Site;
import io.shardgate.routing.plan.Step;
import io.shardgate.routing.route.Key;
import io.shardgate.routing.route.Narrowed;
import io.shardgate.routing.route.Route;
import io.shardgate.routing.splice.SqlTemplate;
import io.shardgate.routing.splice.SqlWriter;
import io.shardgate.routing.syntax.Locking;
import io.shardgate.vschema.key.ColumnType;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Plans the exchange that puts a unit's rows elsewhere, and gives the unit that reads them there. */
final class Mover {
    static final ColumnType BIGINT = new ColumnType("bigint", "bigint", false, 0, 19, 0, null, null);

    private final Workshop shop;
    private final CopyIndexes indexes;

    /** Where rows are to go. */
    sealed interface Destination {}

    /** Whole, to each shard that has {@code beside}'s rows. */
    record Whole(Distribution beside, long mostBytes) implements Destination {}

    /**
     * Each row to the shard that its values in {@code placing}'s columns give.
     *
     * @param nullsMeet for a grouping, where NULL is a key like any other
     * @param narrows whether a shard that gets no row can yield none
     */
    record ByKey(Placing placing, Route route, List<Movement.HotKey> hot, boolean nullsMeet, boolean narrows)
            implements Destination {}

    /** A query over a unit: plain columns, then computed ones, and the clauses after WHERE, which end in a limit. */
    record Cargo(List<ColumnRef> columns, List<Computed> computed, SqlTemplate tail, double rows) {
        static final SqlTemplate ALL_ROWS = SqlTemplate.of(new Holes.AllRows());
    }

    /** Without a {@code type}, execution has to ask MySQL for it. */
    record Computed(SqlTemplate sql, @Nullable ColumnType type) {}

    Mover(Workshop shop) {
        this.shop = shop;
        this.indexes = new CopyIndexes(shop.equalities());
    }

    static String columnName(int position) {
        return "_c" + position;
    }

    /** A longer name is no legal column of a derived table, so nothing can refer to it. */
    static String alias(String name) {
        return name.length() <= SqlWriter.LONGEST_NESTED_NAME ? " AS " + SqlTemplate.quote(name) : "";
    }

    /** {@code searched} are the columns by which the receiver will look rows up. */
    Unit move(
            Unit original,
            Collection<ColumnRef> needed,
            List<ColumnRef> searched,
            Destination destination,
            String reason) {
        return move(original, needed, Map.of(), searched, destination, reason);
    }

    /** {@code hidden} are further columns for a stored table's copy, by their names, which no star includes. */
    Unit move(
            Unit original,
            Collection<ColumnRef> needed,
            Map<String, Computed> hidden,
            List<ColumnRef> searched,
            Destination destination,
            String reason) {
        Unit unit = shop.keyFilters.apply(original);
        List<ColumnRef> columns = Stream.concat(needed.stream(), keyOf(destination).stream())
                .filter(unit::has)
                .distinct()
                .toList();
        if (unit.relations().size() == 1
                && unit.relations().getFirst() instanceof BaseTable table
                && unit.copied().isEmpty()) {
            return moveTable(unit, table, columns, hidden, searched, destination, reason);
        }
        return ship(unit, new Cargo(columns, List.of(), Cargo.ALL_ROWS, unit.rows()), searched, destination, reason);
    }

    /** Moves the result of a query over the unit. Computed column i is then {@link #computed}. */
    Unit ship(Unit unit, Cargo cargo, List<ColumnRef> searched, Destination destination, String reason) {
        String table = tableName(unit);
        List<CopyLayout.Column> layout = new ArrayList<>();
        Map<ColumnRef, String> spelling = new HashMap<>();
        for (ColumnRef column : cargo.columns()) {
            spelling.put(column, table + "." + columnName(layout.size()));
            boolean nullable = unit.mayBeNull(column);
            layout.add(new CopyLayout.Column(
                    columnName(layout.size()),
                    column.stored().map(ColumnSchema::type).orElse(null),
                    nullable,
                    false,
                    shop.defaults.of(column, unit)));
        }
        cargo.computed()
                .forEach(
                        item -> layout.add(new CopyLayout.Column(columnName(layout.size()), item.type(), true, false)));
        List<IndexSchema> index = indexes.forSearch(searched, cargo.columns(), layout);
        Step.Exchange exchange = exchange(unit, cargo, new CopyLayout(table, layout, index), destination, reason);
        Unit moved = unit.readFrom(SqlTemplate.of(table), spelling, arrival(destination, exchange), exchange);
        return cargo.rows() == unit.rows() ? moved : moved.resized(cargo.rows());
    }

    /** How the copy that {@link #ship} made spells one of the cargo's computed columns. */
    static String computed(Unit shipped, Cargo cargo, int index) {
        return shipped.steps().getLast().name() + "."
                + columnName(cargo.columns().size() + index);
    }

    /** A small copy keeps the table's keys, so that MySQL reads it in the order that it would have read the table. */
    private Unit moveTable(
            Unit unit,
            BaseTable table,
            List<ColumnRef> needed,
            Map<String, Computed> hidden,
            List<ColumnRef> searched,
            Destination destination,
            String reason) {
        boolean faithful = destination instanceof Whole(Distribution beside, long most)
                && beside instanceof Distribution.OnCoordinator;
        Set<ColumnRef> kept = new HashSet<>(needed);
        if (faithful) {
            table.schema().primaryKey().stream()
                    .flatMap(key -> key.parts().stream())
                    .forEach(part ->
                            kept.add(table.column(requireNonNull(part.column())).orElseThrow()));
        }
        List<ColumnRef> columns =
                table.columns().stream().filter(kept::contains).toList();
        CopyLayout like = CopyLayout.like(
                table.schema(),
                tableName(unit),
                columns.stream().map(column -> column.stored().orElseThrow()).toList());
        boolean asTheTable = faithful && !shop.settings.mayTestEarly();
        List<IndexSchema> added = asTheTable ? List.of() : indexes.forSearch(searched, columns, like.columns());
        List<IndexSchema> all = faithful
                ? Lists.concat(
                        like.indexes(),
                        added.stream()
                                .filter(index -> !CopyIndexes.leadsAlike(index, like.indexes()))
                                .toList())
                : added;
        List<CopyLayout.Column> layout = new ArrayList<>();
        columns.forEach(
                column -> layout.add(like.columns().get(layout.size()).withDefault(shop.defaults.of(column, unit))));
        hidden.forEach((name, item) -> layout.add(new CopyLayout.Column(name, item.type(), true, true)));
        Cargo cargo = new Cargo(
                columns,
                List.copyOf(hidden.values()),
                SqlTemplate.of(Cargo.ALL_ROWS, lockingClause(unit)),
                unit.rows());
        Step.Exchange exchange = exchange(unit, cargo, new CopyLayout(like.table(), layout, all), destination, reason);
        SqlTemplate copy = SqlTemplate.of(like.table() + " AS " + SqlTemplate.quote(table.name())
                + (asTheTable ? CopyIndexes.forced(all, searched) : ""));
        Map<ColumnRef, String> spelling =
                columns.stream().collect(Collectors.toMap(column -> column, ColumnRef::qualified));
        return unit.readFrom(copy, spelling, arrival(destination, exchange), exchange);
    }

    /** FOR UPDATE on a copy would lock nothing, so the rows are locked as they are read. */
    SqlTemplate lockingClause(Unit unit) {
        if (!(unit.relations().getFirst() instanceof BaseTable table)) {
            return SqlTemplate.EMPTY;
        }
        return shop.bindings
                .blockOf(table)
                .lockOn(table)
                .or(() -> lockOfWrite(table))
                .map(locking -> SqlTemplate.of(locking.sql()))
                .orElse(SqlTemplate.EMPTY);
    }

    private Optional<Locking> lockOfWrite(BaseTable table) {
        return shop.statement.effects().access() == Effects.Access.WRITE
                ? Optional.of(shop.statement.writtenTables().contains(table) ? Locking.FOR_UPDATE : Locking.FOR_SHARE)
                : Optional.empty();
    }

    private Step.Exchange exchange(Unit unit, Cargo cargo, CopyLayout layout, Destination destination, String reason) {
        List<SqlTemplate> items = Lists.concat(
                cargo.columns().stream()
                        .map(column -> SqlTemplate.of(unit.spell(column)))
                        .toList(),
                cargo.computed().stream().map(Computed::sql).toList());
        // Where only the number of rows matters, a table still needs a column.
        CopyLayout copy = !items.isEmpty()
                ? layout
                : new CopyLayout(
                        layout.table(), List.of(new CopyLayout.Column(columnName(0), BIGINT, false, false)), List.of());
        SqlTemplate sql = SqlTemplate.of(
                "SELECT",
                new Holes.Cells(items.isEmpty() ? List.of(SqlTemplate.of("1")) : items),
                "FROM",
                unit.fromAndWhere(),
                cargo.tail());
        Site site = destination instanceof ByKey byKey
                ? new Site.Shards(byKey.route())
                : ((Whole) destination).beside().site(shop.home);
        Movement movement = movement(destination, site, cargo.columns(), unit);
        double width = shop.estimates.width(cargo.columns())
                + Estimates.width(cargo.computed().size());
        Step.Estimate estimate = shop.estimates.exchange(cargo.rows(), width, movement, site);

        Site arrival = destination instanceof ByKey byKey
                        && byKey.narrows()
                        && movement instanceof Movement.ByVindex byVindex
                        && cargo.rows() < Estimates.FEW_ROWS
                ? new Site.Shards(new Narrowed.ByArrival(byVindex.key(), copy.table(), byKey.route()))
                : site;
        return new Step.Exchange(
                new Fragment(unit.distribution().site(shop.home), sql),
                copy,
                movement,
                site,
                arrival,
                estimate,
                unit + ": " + reason);
    }

    private static Movement movement(Destination destination, Site site, List<ColumnRef> columns, Unit unit) {
        if (!(destination instanceof ByKey byKey)) {
            return site instanceof Site.Coordinator
                    ? new Movement.Gather()
                    : new Movement.Broadcast(((Whole) destination).mostBytes());
        }
        List<Integer> positions =
                byKey.placing().columns().stream().map(columns::indexOf).toList();
        return switch (byKey.placing().placer()) {
            case Placing.ByVindex(Key key) -> new Movement.ByVindex(key, positions);
            case Placing.ByHash(List<HashForm> forms) -> {
                List<String> names =
                        byKey.placing().columns().stream().map(unit::spell).toList();
                yield new Movement.ByHash(HashForm.hash(forms, names, byKey.nullsMeet()), byKey.hot());
            }
        };
    }

    private static Distribution arrival(Destination destination, Step.Exchange exchange) {
        return switch (destination) {
            case Whole whole ->
                whole.beside() instanceof Distribution.Spread spread
                        ? spread.with(List.of())
                        : Distribution.COORDINATOR;
            case ByKey byKey ->
                new Distribution.Spread(
                        ((Site.Shards) exchange.arrival()).route(),
                        byKey.hot().isEmpty() ? List.of(byKey.placing()) : List.of());
        };
    }

    private static List<ColumnRef> keyOf(Destination destination) {
        return destination instanceof ByKey byKey ? byKey.placing().columns() : List.of();
    }

    /** Unique in a plan: a unit that moves again has more steps behind it. */
    private static String tableName(Unit unit) {
        int position = unit.relations().stream()
                .mapToInt(relation -> relation instanceof BaseTable table
                        ? table.source().span().from()
                        : ((QueryTable) relation).span().from())
                .min()
                .orElseThrow();
        return "_shardgate_" + position + "_" + unit.steps().size();
    }
}
