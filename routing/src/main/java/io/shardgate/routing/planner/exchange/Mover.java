package io.shardgate.routing.planner.exchange;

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
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.semantics.catalog.IndexSchema;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.splice.SqlWriter;
import io.shardgate.routing.sql.syntax.Locking;
import io.shardgate.routing.support.Lists;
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

/** Plans the exchange that moves a sub-plan's rows, and returns the sub-plan that reads the resulting copy. */
final class Mover {
    static final ColumnType BIGINT = new ColumnType("bigint", "bigint", false, 0, 19, 0, null, null);

    private final ExchangePlanningContext planning;
    private final CopyIndexes indexes;

    sealed interface Destination {}

    /** Gather or broadcast: all rows go to each shard that holds rows of {@code beside}. */
    record Whole(Distribution beside, long mostBytes) implements Destination {
        Whole(Distribution beside) {
            this(beside, Long.MAX_VALUE);
        }
    }

    /**
     * Redistribution: each row goes to the shard that {@code partitioning} gives for its key.
     *
     * @param nullsEqual whether rows with NULL keys go to one shard, as a grouping needs
     * @param narrows whether later steps may skip the shards that receive no row
     */
    record ByKey(Partitioning partitioning, Route route, List<Movement.HotKey> hot, boolean nullsEqual, boolean narrows)
            implements Destination {}

    /** What an exchange selects: plain columns, then computed ones. {@code tail} is the SQL after WHERE. */
    record Payload(List<ColumnRef> columns, List<Computed> computed, SqlTemplate tail, double rows) {
        static final SqlTemplate ALL_ROWS = SqlTemplate.of(new Placeholders.AllRows());
    }

    /** A computed column. If {@code type} is null, the executor asks MySQL for the type. */
    record Computed(SqlTemplate sql, @Nullable ColumnType type) {}

    Mover(ExchangePlanningContext planning) {
        this.planning = planning;
        this.indexes = new CopyIndexes(planning.equalities());
    }

    static String columnName(int position) {
        return "_c" + position;
    }

    /** An AS clause, or "" if the name is too long for a derived table's column, so that nothing can refer to it. */
    static String alias(String name) {
        return name.length() <= SqlWriter.LONGEST_NESTED_NAME ? " AS " + SqlTemplate.quote(name) : "";
    }

    /** Moves the {@code needed} columns. The copy is indexed on {@code searched}, by which a join looks rows up. */
    SubPlan move(
            SubPlan original,
            Collection<ColumnRef> needed,
            List<ColumnRef> searched,
            Destination destination,
            String reason) {
        return move(original, needed, Map.of(), searched, destination, reason);
    }

    /** {@code hidden} are extra columns for a base table's copy. They are INVISIBLE, so that a star omits them. */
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
                subPlan,
                new Payload(columns, List.of(), Payload.ALL_ROWS, subPlan.rows()),
                searched,
                destination,
                reason);
    }

    /** Moves the result of a query over the sub-plan. {@link #computed} gives the names of its computed columns. */
    SubPlan ship(SubPlan subPlan, Payload payload, List<ColumnRef> searched, Destination destination, String reason) {
        String table = tableName(subPlan);
        List<CopyLayout.Column> layout = new ArrayList<>();
        Map<ColumnRef, String> spelling = new HashMap<>();
        for (ColumnRef column : payload.columns()) {
            spelling.put(column, table + "." + columnName(layout.size()));
            boolean nullable = subPlan.mayBeNull(column);
            layout.add(new CopyLayout.Column(
                    columnName(layout.size()),
                    column.stored().map(ColumnSchema::type).orElse(null),
                    nullable,
                    false,
                    planning.defaults.of(column, subPlan)));
        }
        payload.computed()
                .forEach(
                        item -> layout.add(new CopyLayout.Column(columnName(layout.size()), item.type(), true, false)));
        List<IndexSchema> index = indexes.forSearch(searched, payload.columns(), layout);
        Step.Exchange exchange = exchange(subPlan, payload, new CopyLayout(table, layout, index), destination, reason);
        SubPlan moved = subPlan.readFrom(SqlTemplate.of(table), spelling, arrival(destination, exchange), exchange);
        return payload.rows() == subPlan.rows() ? moved : moved.resized(payload.rows());
    }

    /** The qualified name of a computed column in the copy that {@link #ship} made. */
    static String computed(SubPlan shipped, Payload payload, int index) {
        return shipped.steps().getLast().name() + "."
                + columnName(payload.columns().size() + index);
    }

    /** Moves a base table. A gathered copy keeps the table's indexes, so that MySQL reads it in the same order. */
    private SubPlan moveTable(
            SubPlan subPlan,
            BaseTable table,
            List<ColumnRef> needed,
            Map<String, Computed> hidden,
            List<ColumnRef> searched,
            Destination destination,
            String reason) {
        boolean keepsIndexes = destination instanceof Whole(Distribution beside, long most)
                && beside instanceof Distribution.OnCoordinator;
        Set<ColumnRef> kept = new HashSet<>(needed);
        if (keepsIndexes) {
            table.schema().primaryKey().map(table::columns).ifPresent(kept::addAll);
        }
        List<ColumnRef> columns = Lists.filter(table.columns(), kept::contains);
        CopyLayout like = CopyLayout.like(
                table.schema(),
                tableName(subPlan),
                Lists.map(columns, column -> column.stored().orElseThrow()));
        boolean asTheTable = keepsIndexes && !planning.settings.mayTestEarly();
        List<IndexSchema> added = asTheTable ? List.of() : indexes.forSearch(searched, columns, like.columns());
        List<IndexSchema> novel = Lists.filter(added, index -> !CopyIndexes.leadsAlike(index, like.indexes()));
        List<IndexSchema> all = keepsIndexes ? Lists.concat(like.indexes(), novel) : added;
        List<CopyLayout.Column> layout = new ArrayList<>();
        columns.forEach(column ->
                layout.add(like.columns().get(layout.size()).withDefault(planning.defaults.of(column, subPlan))));
        hidden.forEach((name, item) -> layout.add(new CopyLayout.Column(name, item.type(), true, true)));
        Payload payload = new Payload(
                columns,
                List.copyOf(hidden.values()),
                SqlTemplate.of(Payload.ALL_ROWS, lockingClause(subPlan)),
                subPlan.rows());
        Step.Exchange exchange =
                exchange(subPlan, payload, new CopyLayout(like.table(), layout, all), destination, reason);
        SqlTemplate copy = SqlTemplate.of(like.table() + " AS " + SqlTemplate.quote(table.name())
                + (asTheTable ? CopyIndexes.forced(all, searched) : ""));
        Map<ColumnRef, String> spelling =
                columns.stream().collect(Collectors.toMap(column -> column, ColumnRef::qualified));
        return subPlan.readFrom(copy, spelling, arrival(destination, exchange), exchange);
    }

    /** FOR UPDATE on a copy would lock nothing, so the exchange locks the rows as it reads them from the table. */
    SqlTemplate lockingClause(SubPlan subPlan) {
        if (!(subPlan.relations().getFirst() instanceof BaseTable table)) {
            return SqlTemplate.EMPTY;
        }
        return planning.bindings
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
            SubPlan subPlan, Payload payload, CopyLayout layout, Destination destination, String reason) {
        List<SqlTemplate> items = Lists.concat(
                Lists.map(payload.columns(), column -> SqlTemplate.of(subPlan.spell(column))),
                Lists.map(payload.computed(), Computed::sql));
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
                payload.tail());
        Site site = destination instanceof ByKey byKey
                ? new Site.Shards(byKey.route())
                : ((Whole) destination).beside().site(planning.home);
        Movement movement = movement(destination, site, payload.columns(), subPlan);
        double width = planning.estimates.width(payload.columns())
                + Estimates.width(payload.computed().size());
        Step.Estimate estimate = planning.estimates.exchange(payload.rows(), width, movement, site);

        Site arrival = destination instanceof ByKey byKey
                        && byKey.narrows()
                        && movement instanceof Movement.ByVindex byVindex
                        && payload.rows() < Estimates.FEW_ROWS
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
        List<Integer> positions = Lists.map(byKey.partitioning().columns(), columns::indexOf);
        return switch (byKey.partitioning().placer()) {
            case Partitioning.ByVindex(VindexKey key) -> new Movement.ByVindex(key, positions);
            case Partitioning.ByHash(List<HashForm> forms) -> {
                List<String> names = Lists.map(byKey.partitioning().columns(), subPlan::spell);
                yield new Movement.ByHash(HashForm.hash(forms, names, byKey.nullsEqual()), byKey.hot());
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

    /** The name is unique in a plan: if the same relations move again, their sub-plan has more steps by then. */
    private static String tableName(SubPlan subPlan) {
        int position = subPlan.relations().stream()
                .mapToInt(relation -> Leaves.spanOf(relation).from())
                .min()
                .orElseThrow();
        return "_shardgate_" + position + "_" + subPlan.steps().size();
    }
}
