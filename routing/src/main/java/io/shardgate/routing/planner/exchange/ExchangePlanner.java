package io.shardgate.routing.planner.exchange;

import io.shardgate.routing.plan.ExchangePlan;
import io.shardgate.routing.plan.MultiShardPlan;
import io.shardgate.routing.plan.Plan;
import io.shardgate.routing.plan.Step;
import io.shardgate.routing.plan.route.Route;
import io.shardgate.routing.planner.analysis.BoundStatement;
import io.shardgate.routing.semantics.binding.BaseTable;
import io.shardgate.routing.semantics.binding.BoundQuery;
import io.shardgate.routing.semantics.binding.OpaqueTable;
import io.shardgate.routing.semantics.binding.Relation;
import io.shardgate.routing.semantics.catalog.IndexSchema;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.splice.Splice;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.sql.syntax.Query;
import io.shardgate.routing.sql.syntax.Span;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.Keyspace;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Plans a statement whose rows must move between shards. */
public final class ExchangePlanner {
    private final BoundStatement statement;
    private final ExchangePlanningContext planning;

    /** {@code home} is the keyspace that the coordinator belongs to. */
    public ExchangePlanner(BoundStatement statement, Keyspace home, PlannerInputs inputs) {
        this.statement = statement;
        this.planning = new ExchangePlanningContext(statement, home, inputs);
    }

    /** The next rewrite of the statement's text that is due before exchanges can be planned, if any. */
    public static Optional<Plan.Rewrite> prepare(BoundStatement statement) {
        return InlineCommonTables.apply(statement)
                .or(() -> AliasNamesakes.apply(statement))
                .or(() -> GuardSetOperations.apply(statement))
                .or(() -> SortByRelevance.apply(statement))
                .or(() -> PushRelevance.apply(statement))
                .or(() -> LookUpRelevance.apply(statement));
    }

    /** Plans a SELECT or DO. {@code declined} says why no cheaper tier can. */
    public static MultiShardPlan plan(BoundStatement statement, PlannerInputs inputs, String declined) {
        return prepare(statement)
                .map(MultiShardPlan.class::cast)
                .orElseGet(() ->
                        new ExchangePlanner(statement, statement.homeKeyspace().orElseThrow(), inputs).read(declined));
    }

    /** Why each join hint goes unused in a plan that moves no rows. */
    public static List<ExchangePlan.HintNote> hintsWithoutExchange(BoundStatement statement) {
        return new JoinHints(statement, JoinSettings.DEFAULT).notes();
    }

    /** Edits {@code text} so that the coordinator can read the relations, and returns the steps to run first. */
    public List<Step> bring(Stream<? extends Relation> relations, Splice text) {
        return new BringInputs(planning, Distribution.COORDINATOR, text).bring(relations);
    }

    /** Edits {@code text} so that the coordinator can run the query, with as much as possible pushed to shards. */
    public List<Step> bring(BoundQuery query, Splice text) {
        return planning.queries.bring(query, Distribution.COORDINATOR, text);
    }

    /** The conjuncts that can be pushed down to the table's shards. */
    public List<Expr> ownFilters(BaseTable table) {
        return new PushFilters(planning, table).own();
    }

    /** The index hint, or "", that makes MySQL join a table's working copy as it would join the table. */
    public String indexHint(BaseTable table) {
        if (planning.settings.mayTestEarly()
                || planning.bindings.blockOf(table).relations().size() == 1) {
            return "";
        }
        return CopyIndexes.forced(
                Lists.filter(table.schema().indexes(), IndexSchema::isTree), planning.searched(table));
    }

    /** The route and conditions that select the rows of a table that matter. {@code steps} must run before them. */
    public record Narrowing(List<Step> steps, Route route, List<SqlTemplate> conditions) {}

    public Narrowing narrow(BaseTable table) {
        SubPlan subPlan = planning.dynamicFilters.apply(planning.leaves.of(table));
        return new Narrowing(subPlan.steps(), subPlan.route(), subPlan.where());
    }

    private ExchangePlan read(String declined) {
        BoundQuery query = statement.bindings().root();
        Splice text = planning.text();
        BlockPlanner.Last last = query.onlyBlock()
                .filter(block -> !statement.effects().leavesState() && BlockPlanner.canReshape(block, planning))
                .map(block -> new BlockPlanner(planning, block, text).last())
                .orElseGet(() -> BlockPlanner.Last.onCoordinator(bring(query, text), text));
        return new ExchangePlan(
                planning.home,
                last.steps(),
                last.fragment(),
                last.combination(),
                last.limit(),
                original(statement, planning.home, last.steps()),
                declined,
                planning.hints.notes());
    }

    /** The client's statement in a form that any shard of the home keyspace can prepare, for its result metadata. */
    public static ExchangePlan.Original original(BoundStatement statement, Keyspace home, List<Step> steps) {
        Splice text = statement.shardText();
        List<ExchangePlan.StandIn> standIns = StandIns.put(statement, home, text);
        boolean reshaped = steps.stream()
                .anyMatch(step -> step instanceof Step.Exchange exchange
                        && exchange.copy().columns().getFirst().name().equals(Mover.columnName(0)));
        boolean grouped = statement.bindings().blocks().stream()
                .anyMatch(block -> block.isGrouped() || block.select().distinct());
        return new ExchangePlan.Original(
                text.statement(), standIns, reshaped, grouped, hasLiteralsOnlyInFilters(statement));
    }

    /** A literal outside the filters can set a column's name or type, or decide whether two expressions match. */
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
