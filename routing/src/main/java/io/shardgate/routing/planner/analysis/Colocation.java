package io.shardgate.routing.planner.analysis;

import static java.util.Objects.requireNonNull;

import io.shardgate.routing.plan.route.LookupKey;
import io.shardgate.routing.plan.route.Route;
import io.shardgate.routing.semantics.binding.BaseTable;
import io.shardgate.routing.semantics.binding.Bindings;
import io.shardgate.routing.semantics.binding.Block;
import io.shardgate.routing.semantics.binding.BoundQuery;
import io.shardgate.routing.semantics.binding.ColumnRef;
import io.shardgate.routing.semantics.binding.Functions;
import io.shardgate.routing.semantics.binding.OpaqueTable;
import io.shardgate.routing.semantics.binding.QueryTable;
import io.shardgate.routing.semantics.binding.Relation;
import io.shardgate.routing.semantics.binding.VindexHints;
import io.shardgate.routing.semantics.catalog.Catalog;
import io.shardgate.routing.sql.syntax.Query;
import io.shardgate.routing.sql.syntax.Window;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.key.ColumnType;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether tables are co-located, so that each shard can compute its part of a query alone.
 *
 * <p>One rule serves joins, subqueries and derived tables. Table A is <i>tied</i> to B when a row of A matters only if
 * its sharding key equals B's, as in {@code a.user_id = b.user_id}. The rows of B on a shard then need only A's rows on
 * that shard. A block <i>splits by shard</i> when every sharded table in it is tied, directly or not, to one
 * <i>driver</i>: a sharded relation that is not on the inner side of an outer join.
 */
public final class Colocation {
    private final Bindings bindings;
    private final Catalog catalog;
    private final Equalities equalities;
    private final Restrictions restrictions;
    private final IdentityHashMap<BoundQuery, Verdict<Partitioned>> queries = new IdentityHashMap<>();
    private final Map<Relation, List<ShardKey>> keys = new HashMap<>();
    private final Map<Relation, Optional<Route>> ownRoutes = new HashMap<>();

    /** The route of a query that splits by shard, and its sharding keys by their positions in the result. */
    private record Partitioned(Route route, List<OutputKey> keys) {}

    private record OutputKey(ShardKey inner, List<Integer> positions) {}

    public Colocation(Bindings bindings, Catalog catalog, boolean variablesAreConstant) {
        this.catalog = catalog;
        this.bindings = bindings;
        this.equalities = new Equalities(bindings);
        this.restrictions = new Restrictions(bindings, equalities, variablesAreConstant);
    }

    public Equalities equalities() {
        return equalities;
    }

    /** The best route of the relation or of any that it is tied to. Empty for a reference table or unsplit query. */
    public Optional<Route> route(Relation relation) {
        return ownRoute(relation).map(own -> {
            Set<Relation> tied = new LinkedHashSet<>(List.of(relation));
            Deque<Relation> pending = new ArrayDeque<>(tied);
            while (!pending.isEmpty()) {
                tiedTo(pending.remove()).filter(tied::add).forEach(pending::add);
            }
            return tied.stream()
                    .flatMap(other -> ownRoute(other).stream())
                    .min(Route.BEST_FIRST)
                    .orElse(own);
        });
    }

    /** Whether a block's joined and filtered rows, before any grouping, split by shard. */
    public Verdict<ShardSplit> joinedRows(Block block) {
        List<Relation> drivers = block.relations().stream()
                .filter(relation -> splitsByShard(relation) && !block.isNullable(relation))
                .sorted(Comparator.comparing(relation -> route(relation).orElseThrow(), Route.BEST_FIRST))
                .toList();
        Verdict<ShardSplit> best = Verdict.no(noDriver(block));
        for (Relation driver : drivers.reversed()) {
            Verdict<ShardSplit> verdict = drivenBy(driver, block);
            best = verdict instanceof Verdict.Yes || best instanceof Verdict.No ? verdict : best;
        }
        return best;
    }

    private String noDriver(Block block) {
        for (Relation relation : block.relations()) {
            if (relation instanceof QueryTable table
                    && !isReplicated(table, null)
                    && split(table.query()) instanceof Verdict.No<Partitioned>(String reason)) {
                return reason + " in " + table.name();
            }
        }
        return block.relations().stream().anyMatch(this::splitsByShard)
                ? "an outer join whose preserved side is not sharded"
                : "a subquery or join that no sharded table drives";
    }

    public Verdict<ShardSplit> drivenBy(Relation driver, Block block) {
        Route route = route(driver).orElseThrow();
        Set<Relation> anchored = anchoredTo(driver, block);
        Optional<Relation> loose =
                looseInputs(block, anchored, route.keyspace()).findFirst();
        if (loose.isPresent()) {
            return Verdict.no(
                    "a join or subquery across shards: %s is not co-located with %s".formatted(loose.get(), driver));
        }
        if (below(block).flatMap(Block::nodes).anyMatch(Functions::isVolatile)) {
            return Verdict.no("a subquery that is not deterministic");
        }
        return Verdict.yes(new ShardSplit(
                route,
                block.relations().stream()
                        .filter(relation -> anchored.contains(relation) && !block.isNullable(relation))
                        .flatMap(relation -> keysOf(relation).stream())
                        .toList()));
    }

    /** The driver, and every relation in or below the block that is tied to the driver. */
    public Set<Relation> anchoredTo(Relation driver, Block block) {
        List<Relation> candidates = Stream.concat(Stream.of(block), below(block))
                .flatMap(Block::inputs)
                .toList();
        Set<Relation> anchored = new LinkedHashSet<>(List.of(driver));
        boolean grew = true;
        while (grew) {
            grew = anchored.addAll(Lists.filter(
                    candidates,
                    candidate ->
                            !anchored.contains(candidate) && tiedTo(candidate).anyMatch(anchored::contains)));
        }
        return anchored;
    }

    /** The tables that are neither co-located with the driver nor replicated, so that a shard lacks rows it needs. */
    private Stream<Relation> looseInputs(Block block, Set<Relation> anchored, Keyspace keyspace) {
        return block.inputs()
                .filter(input -> !anchored.contains(input) && !isReplicated(input, keyspace))
                .flatMap(input -> input instanceof QueryTable table
                        ? table.query().blocks().flatMap(inner -> looseInputs(inner, anchored, keyspace))
                        : Stream.of(input));
    }

    /** Whether a block's grouping, windows and DISTINCT never bring rows of two shards together. */
    public Verdict<ShardSplit> resultRows(Block block, ShardSplit joined) {
        Query.Select select = block.select();
        if (select.rollup()) {
            return Verdict.no("WITH ROLLUP across shards");
        }
        if (block.sharesAggregates()) {
            return Verdict.no("an aggregate over an outer query's columns across shards");
        }
        if (block.isGrouped() && !holdsKey(joined, bindings.columns(select.groupBy()))) {
            return Verdict.no(select.groupBy().isEmpty() ? "an aggregate across shards" : "GROUP BY across shards");
        }
        for (Window window : block.windows()) {
            if (!holdsKey(joined, bindings.columns(window.partitionBy()))) {
                return Verdict.no("a window function across shards");
            }
        }
        if (select.distinct() && !holdsKey(joined, block.outputColumns())) {
            return Verdict.no("DISTINCT across shards");
        }
        if (block.nodes().anyMatch(Functions::isSequential)) {
            return Verdict.no("a function whose value depends on the rows before, across shards");
        }
        return Verdict.yes(joined);
    }

    private static boolean holdsKey(ShardSplit partition, Stream<ColumnRef> columns) {
        Set<ColumnRef> present = columns.collect(Collectors.toSet());
        return partition.keys().stream().anyMatch(key -> key.groups() && present.containsAll(key.columns()));
    }

    /** Whether a whole query splits by shard, so that concatenating the shards' results gives its own. */
    public Verdict<Route> query(BoundQuery query) {
        return split(query).then(partitioned -> Verdict.yes(partitioned.route()));
    }

    private Verdict<Partitioned> split(BoundQuery query) {
        Verdict<Partitioned> known = queries.get(query);
        if (known == null) {
            // A provisional answer, which ends the recursion if a lateral or correlated query leads back here.
            queries.put(query, Verdict.no("a correlated subquery across shards"));
            known = analyse(query);
            queries.put(query, known);
        }
        return known;
    }

    private Verdict<Partitioned> analyse(BoundQuery query) {
        if (query.blocks()
                .anyMatch(block -> block.limit() != null || !block.orderBy().isEmpty())) {
            return Verdict.no("ORDER BY or LIMIT in a subquery or set operation across shards");
        }
        List<Route> routes = new ArrayList<>();
        List<OutputKey> shared = null;
        for (Block arm : query.arms()) {
            Verdict<ShardSplit> verdict = joinedRows(arm).then(joined -> resultRows(arm, joined));
            if (!(verdict instanceof Verdict.Yes<ShardSplit>(ShardSplit partition))) {
                return verdict.then(unreachable -> Verdict.no(""));
            }
            routes.add(partition.route());
            List<OutputKey> own = outputKeys(arm, partition);
            shared = shared == null ? own : Lists.filter(shared, key -> isMatched(key, own));
        }
        boolean appendsOnly = query.operations().stream()
                .allMatch(operation -> operation.all() && operation.operator() == Query.SetOperator.UNION);
        boolean oneKeyspace = routes.stream().map(Route::keyspace).distinct().count() == 1;
        boolean recursive = query.arms().stream().anyMatch(bindings::recurses);
        if (!oneKeyspace
                || recursive
                || !(appendsOnly
                        || requireNonNull(shared).stream()
                                .anyMatch(key -> key.inner().groups()))) {
            return Verdict.no(recursive ? "a recursive query across shards" : "a set operation across shards");
        }
        return Verdict.yes(new Partitioned(
                routes.size() == 1 ? routes.getFirst() : new Route.AnyOf(routes), requireNonNull(shared)));
    }

    private static List<OutputKey> outputKeys(Block block, ShardSplit partition) {
        List<@Nullable ColumnRef> outputs = block.columnsByPosition();
        return partition.keys().stream()
                .map(key -> new OutputKey(key, Lists.map(key.columns(), outputs::indexOf)))
                .filter(key -> !key.positions().contains(-1))
                .toList();
    }

    private static boolean isMatched(OutputKey key, List<OutputKey> otherArm) {
        return otherArm.stream()
                .anyMatch(other -> other.positions().equals(key.positions())
                        && other.inner().linesUpWith(key.inner())
                        && definitions(other.inner()).equals(definitions(key.inner())));
    }

    private static List<Optional<ColumnType>> definitions(ShardKey key) {
        return Lists.map(key.columns(), ColumnRef::type);
    }

    public List<ShardKey> keysOf(Relation relation) {
        List<ShardKey> known = keys.get(relation);
        if (known == null) {
            known = switch (relation) {
                case BaseTable table -> ShardKey.of(table);
                case QueryTable table ->
                    splitOf(table).stream()
                            .flatMap(partitioned -> partitioned.keys().stream())
                            .map(key -> new ShardKey(
                                    key.inner().key(),
                                    Lists.map(key.positions(), table.columns()::get),
                                    key.inner().allowed()))
                            .toList();
                case OpaqueTable opaque -> List.of();
            };
            keys.put(relation, known);
        }
        return known;
    }

    /** Empty for a correlated query, whose rows vary with the outer row. Its tables are checked one by one. */
    private Optional<Partitioned> splitOf(QueryTable table) {
        return bindings.isCorrelated(table.query())
                ? Optional.empty()
                : split(table.query()).optional();
    }

    public boolean splitsByShard(Relation relation) {
        return relation instanceof BaseTable table
                ? table.isSharded()
                : relation instanceof QueryTable query && splitOf(query).isPresent();
    }

    /** Whether every shard of the keyspace has all the relation's rows. Null means each table's own keyspace. */
    public static boolean isReplicated(Relation relation, @Nullable Keyspace keyspace) {
        return switch (relation) {
            case BaseTable table ->
                table.isReference() && (keyspace == null || table.keyspace().equals(keyspace));
            case QueryTable table -> table.query().baseTables().stream().allMatch(base -> isReplicated(base, keyspace));
            case OpaqueTable opaque -> true;
        };
    }

    private Optional<Route> ownRoute(Relation relation) {
        Optional<Route> known = ownRoutes.get(relation);
        if (known == null) {
            Optional<Route> widest = switch (relation) {
                case BaseTable table when table.isReference() -> Optional.empty();
                case BaseTable table when table.isSharded() -> Optional.of(new Route.Everywhere(table.keyspace()));
                case BaseTable table ->
                    Optional.of(new Route.Fixed(
                            table.keyspace(), table.stored().shards().getFirst()));
                case QueryTable table -> splitOf(table).map(Partitioned::route);
                case OpaqueTable opaque -> Optional.empty();
            };
            // Of equally good vindexes the later wins, as in Vitess.
            Stream<Route> narrowed = keysOf(relation).reversed().stream()
                    .filter(ShardKey::allowed)
                    .flatMap(key -> restrictions.route(key).stream());
            known = Stream.of(narrowed, lookupRoutes(relation), widest.stream())
                    .flatMap(routes -> routes)
                    .min(Route.BEST_FIRST);
            ownRoutes.put(relation, known);
        }
        return known;
    }

    private Stream<Route> lookupRoutes(Relation relation) {
        if (!(relation instanceof BaseTable table)) {
            return Stream.empty();
        }
        return LookupKey.routing(table.stored(), catalog).reversed().stream()
                .filter(key -> VindexHints.allow(table.source(), key.vindex()))
                .flatMap(key -> {
                    ColumnRef first =
                            table.column(key.vindex().columns().getFirst()).orElseThrow();
                    return restrictions.route(key, first).stream();
                });
    }

    /** The relations that this one is tied to. */
    private Stream<Relation> tiedTo(Relation relation) {
        return keysOf(relation).stream().flatMap(key -> {
            List<Set<ColumnRef>> partners = Lists.map(key.columns(), equalities::equalTo);
            return partners.getFirst().stream()
                    .map(ColumnRef::relation)
                    .filter(other -> keysOf(other).stream()
                            .anyMatch(otherKey -> key.linesUpWith(otherKey)
                                    && IntStream.range(0, partners.size())
                                            .allMatch(index -> partners.get(index)
                                                    .contains(otherKey.columns().get(index)))));
        });
    }

    private static Stream<Block> below(Block block) {
        return block.queryTables().flatMap(table -> table.query().allBlocks().stream());
    }
}
