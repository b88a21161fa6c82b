package io.shardgate.routing.planner.exchange;

import static java.util.Objects.requireNonNull;

import io.shardgate.routing.plan.CopyLayout;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.Fragment;
import io.shardgate.routing.plan.Movement;
import io.shardgate.routing.plan.Placeholders;
import io.shardgate.routing.plan.Site;
import io.shardgate.routing.plan.Step;
import io.shardgate.routing.plan.route.Narrowed;
import io.shardgate.routing.plan.route.Route;
import io.shardgate.routing.plan.route.VindexKey;
import io.shardgate.routing.semantics.binding.BaseTable;
import io.shardgate.routing.semantics.binding.ColumnRef;
import io.shardgate.routing.semantics.binding.QueryTable;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.semantics.catalog.IndexSchema;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.splice.SqlWriter;
import io.shardgate.routing.sql.syntax.Locking;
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

    private final ExchangePlanningContext planning;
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
    record ByKey(Partitioning partitioning, Route route, List<Movement.HotKey> hot, boolean nullsMeet, boolean narrows)
            implements Destination {}

    /** A query over a unit: plain columns, then computed ones, and the clauses after WHERE, which end in a limit. */
    record Cargo(List<ColumnRef> columns, List<Computed> computed, SqlTemplate tail, double rows) {
        static final SqlTemplate ALL_ROWS = SqlTemplate.of(new Placeholders.AllRows());
    }

    /** Without a {@code type}, execution has to ask MySQL for it. */
    record Computed(SqlTemplate sql, @Nullable ColumnType type) {}

    Mover(ExchangePlanningContext planning) {
        this.planning = planning;
        this.indexes = new CopyIndexes(planning.equalities());
    }

    static String columnName(int position) {
        return "_c" + position;
    }

    /** A longer name is no legal column of a derived table, so nothing can refer to it. */
    static String alias(String name) {
        return name.length() <= SqlWriter.LONGEST_NESTED_NAME ? " AS " + SqlTemplate.quote(name) : "";
    }

    /** {@code searched} are the columns by which the receiver will look rows up. */
    SubPlan move(
            SubPlan original,
            Collection<ColumnRef> needed,
            List<ColumnRef> searched,
            Destination destination,
            String reason) {
        return move(original, needed, Map.of(), searched, destination, reason);
    }

    /** {@code hidden} are further columns for a stored table's copy, by their names, which no star includes. */
    SubPlan move(
            SubPlan original,
            Collection<ColumnRef> needed,
            Map<String, Computed> hidden,
            List<ColumnRef> searched,
            Destination destination,
            String reason) {
        SubPlan subPlan = planning.dynamicFilters.apply(original);
        List<ColumnRef> columns = Stream.concat(needed.stream(), keyOf(destination).stream())
                .filter(subPlan::has)
                .distinct()
                .toList();
        if (subPlan.relations().size() == 1
                && subPlan.relations().getFirst() instanceof BaseTable table
                && subPlan.copied().isEmpty()) {
            return moveTable(subPlan, table, columns, hidden, searched, destination, reason);
        }
        return ship(
                subPlan, new Cargo(columns, List.of(), Cargo.ALL_ROWS, subPlan.rows()), searched, destination, reason);
    }

    /** Moves the result of a query over the unit. Computed column i is then {@link #computed}. */
    SubPlan ship(SubPlan subPlan, Cargo cargo, List<ColumnRef> searched, Destination destination, String reason) {
        String table = tableName(subPlan);
        List<CopyLayout.Column> layout = new ArrayList<>();
        Map<ColumnRef, String> spelling = new HashMap<>();
        for (ColumnRef column : cargo.columns()) {
            spelling.put(column, table + "." + columnName(layout.size()));
            boolean nullable = subPlan.mayBeNull(column);
            layout.add(new CopyLayout.Column(
                    columnName(layout.size()),
                    column.stored().map(ColumnSchema::type).orElse(null),
                    nullable,
                    false,
                    planning.defaults.of(column, subPlan)));
        }
        cargo.computed()
                .forEach(
                        item -> layout.add(new CopyLayout.Column(columnName(layout.size()), item.type(), true, false)));
        List<IndexSchema> index = indexes.forSearch(searched, cargo.columns(), layout);
        Step.Exchange exchange = exchange(subPlan, cargo, new CopyLayout(table, layout, index), destination, reason);
        SubPlan moved = subPlan.readFrom(SqlTemplate.of(table), spelling, arrival(destination, exchange), exchange);
        return cargo.rows() == subPlan.rows() ? moved : moved.resized(cargo.rows());
    }

    /** How the copy that {@link #ship} made spells one of the cargo's computed columns. */
    static String computed(SubPlan shipped, Cargo cargo, int index) {
        return shipped.steps().getLast().name() + "."
                + columnName(cargo.columns().size() + index);
    }

    /** A small copy keeps the table's keys, so that MySQL reads it in the order that it would have read the table. */
    private SubPlan moveTable(
            SubPlan subPlan,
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
                tableName(subPlan),
                columns.stream().map(column -> column.stored().orElseThrow()).toList());
        boolean asTheTable = faithful && !planning.settings.mayTestEarly();
        List<IndexSchema> added = asTheTable ? List.of() : indexes.forSearch(searched, columns, like.columns());
        List<IndexSchema> all = faithful
                ? Lists.concat(
                        like.indexes(),
                        added.stream()
                                .filter(index -> !CopyIndexes.leadsAlike(index, like.indexes()))
                                .toList())
                : added;
        List<CopyLayout.Column> layout = new ArrayList<>();
        columns.forEach(column ->
                layout.add(like.columns().get(layout.size()).withDefault(planning.defaults.of(column, subPlan))));
        hidden.forEach((name, item) -> layout.add(new CopyLayout.Column(name, item.type(), true, true)));
        Cargo cargo = new Cargo(
                columns,
                List.copyOf(hidden.values()),
                SqlTemplate.of(Cargo.ALL_ROWS, lockingClause(subPlan)),
                subPlan.rows());
        Step.Exchange exchange =
                exchange(subPlan, cargo, new CopyLayout(like.table(), layout, all), destination, reason);
        SqlTemplate copy = SqlTemplate.of(like.table() + " AS " + SqlTemplate.quote(table.name())
                + (asTheTable ? CopyIndexes.forced(all, searched) : ""));
        Map<ColumnRef, String> spelling =
                columns.stream().collect(Collectors.toMap(column -> column, ColumnRef::qualified));
        return subPlan.readFrom(copy, spelling, arrival(destination, exchange), exchange);
    }

    /** FOR UPDATE on a copy would lock nothing, so the rows are locked as they are read. */
    SqlTemplate lockingClause(SubPlan subPlan) {
        if (!(subPlan.relations().getFirst() instanceof BaseTable table)) {
            return SqlTemplate.EMPTY;
        }
        return planning.bindings
                .blockOf(table)
                .lockOn(table)
                .or(() -> lockOfWrite(table))
                .map(locking -> SqlTemplate.of(locking.sql()))
                .orElse(SqlTemplate.EMPTY);
    }

    private Optional<Locking> lockOfWrite(BaseTable table) {
        return planning.statement.effects().access() == Effects.Access.WRITE
                ? Optional.of(
                        planning.statement.writtenTables().contains(table) ? Locking.FOR_UPDATE : Locking.FOR_SHARE)
                : Optional.empty();
    }

    private Step.Exchange exchange(
            SubPlan subPlan, Cargo cargo, CopyLayout layout, Destination destination, String reason) {
        List<SqlTemplate> items = Lists.concat(
                cargo.columns().stream()
                        .map(column -> SqlTemplate.of(subPlan.spell(column)))
                        .toList(),
                cargo.computed().stream().map(Computed::sql).toList());
        // Where only the number of rows matters, a table still needs a column.
        CopyLayout copy = !items.isEmpty()
                ? layout
                : new CopyLayout(
                        layout.table(), List.of(new CopyLayout.Column(columnName(0), BIGINT, false, false)), List.of());
        SqlTemplate sql = SqlTemplate.of(
                "SELECT",
                new Placeholders.Cells(items.isEmpty() ? List.of(SqlTemplate.of("1")) : items),
                "FROM",
                subPlan.fromAndWhere(),
                cargo.tail());
        Site site = destination instanceof ByKey byKey
                ? new Site.Shards(byKey.route())
                : ((Whole) destination).beside().site(planning.home);
        Movement movement = movement(destination, site, cargo.columns(), subPlan);
        double width = planning.estimates.width(cargo.columns())
                + Estimates.width(cargo.computed().size());
        Step.Estimate estimate = planning.estimates.exchange(cargo.rows(), width, movement, site);

        Site arrival = destination instanceof ByKey byKey
                        && byKey.narrows()
                        && movement instanceof Movement.ByVindex byVindex
                        && cargo.rows() < Estimates.FEW_ROWS
                ? new Site.Shards(new Narrowed.ByArrival(byVindex.key(), copy.table(), byKey.route()))
                : site;
        return new Step.Exchange(
                new Fragment(subPlan.distribution().site(planning.home), sql),
                copy,
                movement,
                site,
                arrival,
                estimate,
                subPlan + ": " + reason);
    }

    private static Movement movement(Destination destination, Site site, List<ColumnRef> columns, SubPlan subPlan) {
        if (!(destination instanceof ByKey byKey)) {
            return site instanceof Site.Coordinator
                    ? new Movement.Gather()
                    : new Movement.Broadcast(((Whole) destination).mostBytes());
        }
        List<Integer> positions =
                byKey.partitioning().columns().stream().map(columns::indexOf).toList();
        return switch (byKey.partitioning().placer()) {
            case Partitioning.ByVindex(VindexKey key) -> new Movement.ByVindex(key, positions);
            case Partitioning.ByHash(List<HashForm> forms) -> {
                List<String> names = byKey.partitioning().columns().stream()
                        .map(subPlan::spell)
                        .toList();
                yield new Movement.ByHash(HashForm.hash(forms, names, byKey.nullsMeet()), byKey.hot());
            }
        };
    }

    private static Distribution arrival(Destination destination, Step.Exchange exchange) {
        return switch (destination) {
            case Whole whole ->
                whole.beside() instanceof Distribution.Partitioned partitioned
                        ? partitioned.with(List.of())
                        : Distribution.COORDINATOR;
            case ByKey byKey ->
                new Distribution.Partitioned(
                        ((Site.Shards) exchange.arrival()).route(),
                        byKey.hot().isEmpty() ? List.of(byKey.partitioning()) : List.of());
        };
    }

    private static List<ColumnRef> keyOf(Destination destination) {
        return destination instanceof ByKey byKey ? byKey.partitioning().columns() : List.of();
    }

    /** Unique in a plan: a unit that moves again has more steps behind it. */
    private static String tableName(SubPlan subPlan) {
        int position = subPlan.relations().stream()
                .mapToInt(relation -> relation instanceof BaseTable table
                        ? table.source().span().from()
                        : ((QueryTable) relation).span().from())
                .min()
                .orElseThrow();
        return "_shardgate_" + position + "_" + subPlan.steps().size();
    }
}
