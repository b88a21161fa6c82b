package io.shardgate.routing.exchange;

import io.shardgate.routing.analysis.BoundStatement;
import io.shardgate.routing.binding.BaseTable;
import io.shardgate.routing.binding.BoundQuery;
import io.shardgate.routing.binding.OpaqueTable;
import io.shardgate.routing.binding.Relation;
import io.shardgate.routing.catalog.IndexSchema;
import io.shardgate.routing.lexer.Tokens;
import io.shardgate.routing.plan.Combination;
import io.shardgate.routing.plan.Fragment;
import io.shardgate.routing.plan.Plan;
import io.shardgate.routing.plan.Site;
import io.shardgate.routing.plan.SpreadPlan;
import io.shardgate.routing.plan.StagedPlan;
import io.shardgate.routing.plan.Step;
import io.shardgate.routing.route.Route;
import io.shardgate.routing.splice.Splice;
import io.shardgate.routing.splice.SqlTemplate;
import io.shardgate.routing.syntax.Expr;
import io.shardgate.routing.syntax.Query;
import io.shardgate.routing.syntax.Span;
import io.shardgate.vschema.Keyspace;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Plans a statement whose rows must move between shards. */
public final class ExchangePlanner {
    private final BoundStatement statement;
    private final Workshop shop;

    /** {@code home} is the keyspace of the shard that gathers. */
    public ExchangePlanner(BoundStatement statement, Keyspace home, Advice advice) {
        this.statement = statement;
        this.shop = new Workshop(statement, home, advice);
    }

    /** What must be done to a statement's text before it can be planned here. */
    public static Optional<Plan.Rewrite> prepare(BoundStatement statement) {
        return InlineCommonTables.apply(statement)
                .or(() -> AliasNamesakes.apply(statement))
                .or(() -> GuardSetOperations.apply(statement))
                .or(() -> SortByRelevance.apply(statement))
                .or(() -> PushRelevance.apply(statement))
                .or(() -> LookUpRelevance.apply(statement));
    }

    /** Plans a SELECT or DO. {@code declined} says why no cheaper tier can. */
    public static SpreadPlan plan(BoundStatement statement, Advice advice, String declined) {
        return prepare(statement)
                .map(SpreadPlan.class::cast)
                .orElseGet(() ->
                        new ExchangePlanner(statement, statement.homeKeyspace().orElseThrow(), advice).read(declined));
    }

    /** Why each join hint goes unused in a plan that moves no rows. */
    public static List<StagedPlan.HintNote> hintsWithoutExchange(BoundStatement statement) {
        return new JoinHints(statement, JoinSettings.DEFAULT).notes();
    }

    /**
     * Makes relations of the statement readable on the coordinator: edits {@code text}, and returns the steps due
     * first.
     */
    public List<Step> bring(Stream<? extends Relation> relations, Splice text) {
        return new BringInputs(shop, Distribution.COORDINATOR, text)
                .all(relations)
                .steps();
    }

    /** As the other {@code bring}, for a whole query, of which the shards then do as much as they can. */
    public List<Step> bring(BoundQuery query, Splice text) {
        return shop.queries.bring(query, Distribution.COORDINATOR, text);
    }

    /** The conjuncts that a table's own shards can test. */
    public List<Expr> ownFilters(BaseTable table) {
        return new PushFilters(shop, table).own();
    }

    /** What follows the name of a written table's working copy, so that MySQL joins it as it would the table. */
    public String indexHint(BaseTable table) {
        return shop.settings.mayTestEarly()
                        || shop.bindings.blockOf(table).relations().size() == 1
                ? ""
                : CopyIndexes.forced(
                        table.schema().indexes().stream()
                                .filter(index -> index.unique() || index.kind() == IndexSchema.Kind.PLAIN)
                                .toList(),
                        shop.searched(table));
    }

    /**
     * All that narrows a sharded table to the rows that can matter: conditions, and a route, both good once the steps
     * have run.
     */
    public record Narrowing(List<Step> steps, Route route, List<SqlTemplate> conditions) {}

    public Narrowing narrow(BaseTable table) {
        Unit unit = shop.keyFilters.apply(shop.leaves.of(table));
        return new Narrowing(unit.steps(), ((Distribution.Spread) unit.distribution()).route(), unit.where());
    }

    private StagedPlan read(String declined) {
        BoundQuery query = statement.bindings().root();
        Splice text = shop.text();
        BlockPlanner.Last last = query.onlyBlock()
                .filter(block -> !statement.effects().leavesState() && BlockPlanner.canReshape(block, shop))
                .map(block -> new BlockPlanner(shop, block, text).last())
                .orElseGet(() -> {
                    List<Step> steps = bring(query, text);
                    return new BlockPlanner.Last(
                            steps,
                            new Fragment(Site.COORDINATOR, text.statement()),
                            new Combination.Concatenate(),
                            null);
                });
        return new StagedPlan(
                shop.home,
                last.steps(),
                last.fragment(),
                last.combination(),
                last.limit(),
                original(statement, shop.home, last.steps()),
                declined,
                shop.hints.notes());
    }

    /** The statement as any shard of the home keyspace can prepare it. */
    public static StagedPlan.Original original(BoundStatement statement, Keyspace home, List<Step> steps) {
        Splice text = statement.shardText();
        List<StagedPlan.StandIn> standIns = StandIns.put(statement, home, text);
        boolean reshaped = steps.stream()
                .anyMatch(step -> step instanceof Step.Exchange exchange
                        && exchange.copy().columns().getFirst().name().equals(Mover.columnName(0)));
        boolean grouped = statement.bindings().blocks().stream()
                .anyMatch(block -> block.isGrouped() || block.select().distinct());
        return new StagedPlan.Original(
                text.statement(), standIns, reshaped, grouped, hasLiteralsOnlyInFilters(statement));
    }

    /** Elsewhere a literal can name or type a column, or decide whether two expressions are the same. */
    private static boolean hasLiteralsOnlyInFilters(BoundStatement statement) {
        Tokens tokens = statement.tokens();
        return statement.bindings().blocks().stream().allMatch(block -> {
            Query.Select select = block.select();
            Stream<Span> shaping = Stream.of(
                            select.items().stream().map(Query.Item::span),
                            select.groupBy().stream().map(Expr::span),
                            Stream.ofNullable(select.having()).map(Query.Clause::span),
                            block.orderBy().stream().map(Query.Order::span))
                    .flatMap(spans -> spans);
            return select.from() != null
                    && block.relations().stream().noneMatch(OpaqueTable.class::isInstance)
                    && select.windows().isEmpty()
                    && shaping.flatMapToInt(span -> IntStream.range(span.from(), span.to()))
                            .mapToObj(tokens::kind)
                            .noneMatch(kind -> kind.isLiteral() || kind.isFolded());
        });
    }
}
