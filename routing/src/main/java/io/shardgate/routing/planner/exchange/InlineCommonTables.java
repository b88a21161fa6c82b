package io.shardgate.routing.planner.exchange;

import static java.util.Objects.requireNonNull;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.Plan;
import io.shardgate.routing.planner.analysis.BoundStatement;
import io.shardgate.routing.semantics.binding.BaseTable;
import io.shardgate.routing.semantics.binding.Bindings;
import io.shardgate.routing.semantics.binding.Block;
import io.shardgate.routing.semantics.binding.Functions;
import io.shardgate.routing.semantics.binding.QueryTable;
import io.shardgate.routing.semantics.binding.Relation;
import io.shardgate.routing.sql.splice.Splice;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.sql.syntax.Query;
import io.shardgate.routing.sql.syntax.Source;
import io.shardgate.routing.sql.syntax.Span;
import io.shardgate.routing.support.Lists;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Inlines each CTE at every use. A fragment can then be cut out of the statement without the WITH clause, and each use
 * gets its own copies, which it needs because MySQL can open a temporary table only once in a statement.
 */
final class InlineCommonTables {
    /** Bounds the SQL, which doubles at every level if each CTE uses the previous one twice. */
    private static final int MOST_PARTS = 100_000;

    private final BoundStatement statement;
    private final Bindings bindings;
    private final Splice text;
    private final Set<Span> done = new HashSet<>();

    private InlineCommonTables(BoundStatement statement) {
        this.statement = statement;
        this.bindings = statement.bindings();
        this.text = statement.clientText();
    }

    static Optional<Plan.Rewrite> apply(BoundStatement statement) {
        InlineCommonTables rewrite = new InlineCommonTables(statement);
        List<Query> withClauses =
                Lists.filter(statement.bindings().queriesWithCommonTables(), query -> !rewrite.isInlined(query));
        Map<Boolean, List<QueryTable>> uses = rewrite.uses(statement.bindings().blocks().stream())
                .filter(use ->
                        withClauses.stream().anyMatch(query -> query.with().contains(definition(use))))
                .collect(Collectors.partitioningBy(rewrite::mustBeShared));
        if (requireNonNull(uses.get(false)).isEmpty()) {
            return Optional.empty();
        }
        BlockNames.keepNumbers(statement, rewrite.text);
        Set<Query.CommonTable> kept = requireNonNull(uses.get(true)).stream()
                .map(InlineCommonTables::definition)
                .collect(Collectors.toSet());
        withClauses.stream()
                .filter(query -> query.with().stream().noneMatch(kept::contains))
                .forEach(rewrite::removeClause);
        requireNonNull(uses.get(false)).forEach(rewrite::inline);
        return Optional.of(new Plan.Rewrite(rewrite.text.statement(), "common tables written out at each use"));
    }

    /** Whether this is the inlined form of a recursive CTE: {@code WITH RECURSIVE t AS (..) SELECT * FROM t}. */
    private boolean isInlined(Query query) {
        return query.with().size() == 1
                && isRecursive(query.with().getFirst())
                && query.body() instanceof Query.Select select
                && select.from() instanceof Source.Table
                && query.span().to() - query.with().getFirst().span().to() == "SELECT * FROM t".split(" ", -1).length;
    }

    private Stream<QueryTable> uses(Stream<Block> blocks) {
        return blocks.flatMap(Block::queryTables).filter(table -> table.origin() instanceof QueryTable.Common);
    }

    private static Query.CommonTable definition(QueryTable use) {
        return ((QueryTable.Common) use.origin()).definition();
    }

    private boolean isRecursive(Query.CommonTable table) {
        return !bindings.recursiveUses(table).isEmpty();
    }

    /** MySQL evaluates a CTE once, so a non-deterministic CTE with several uses can't be inlined. */
    private boolean mustBeShared(QueryTable use) {
        Span span = definition(use).span();
        Stream<QueryTable> allUses = uses(bindings.blocks().stream())
                .filter(other -> span.equals(definition(other).span()));
        boolean shared = use.query().allNodes().anyMatch(Functions::isVolatile) && allUses.count() > 1;
        if (shared && (isRecursive(definition(use)) || bindings.isCorrelated(use.query()))) {
            throw ErrorCode.UNSUPPORTED.error(
                    "several uses of a recursive or correlated common table that is not deterministic");
        }
        return shared;
    }

    private void removeClause(Query query) {
        int first = query.with().getFirst().span().from();
        text.remove(new Span(
                first - (statement.tokens().is(first - 1, "RECURSIVE") ? 2 : 1),
                query.with().getLast().span().to()));
    }

    private void inline(QueryTable use) {
        if (!done.add(use.span())) {
            return;
        }
        uses(use.query().allBlocks().stream())
                .filter(inner -> !mustBeShared(inner) && !isAlreadyInlined(inner))
                .toList()
                .forEach(this::inline);
        refuseCapturedColumns(use);
        use.query().baseTables().forEach(this::keepFromCapture);

        Query.CommonTable table = definition(use);
        String alias = ") AS " + SqlTemplate.quote(use.name());
        SqlTemplate sql = isRecursive(table)
                ? SqlTemplate.of(
                        "(WITH RECURSIVE",
                        text.text(table.span()),
                        "SELECT * FROM " + SqlTemplate.quote(table.name()) + alias)
                : SqlTemplate.of("(", text.text(table.query().span()), alias, columnList(table));
        if (sql.parts().size() > MOST_PARTS) {
            throw ErrorCode.UNSUPPORTED.error("common tables that multiply this much across shards");
        }
        text.replace(statement.tokens().withBrackets(use.span()), sql);
        statement.respelling().spellOut(bindings.blockOf(use), text);
    }

    /** Qualifies a table's name with its keyspace, so that a CTE of that name can't shadow it after inlining. */
    private void keepFromCapture(BaseTable table) {
        Span name = table.source().name().span();
        boolean hasNamesake = bindings.queriesWithCommonTables().stream()
                .flatMap(query -> query.with().stream())
                .anyMatch(common ->
                        common.name().equalsIgnoreCase(table.source().name().name()));
        if (hasNamesake) {
            text.replace(
                    name,
                    SqlTemplate.quote(
                            table.keyspace().name(), table.source().name().name()));
        }
    }

    /** Refuses to inline a correlated CTE where a nearer table's column would shadow its outer reference. */
    private void refuseCapturedColumns(QueryTable use) {
        List<Relation> between = bindings.queriesWithCommonTables().stream()
                .filter(query -> query.with().contains(definition(use)))
                .flatMap(query -> bindings.blocks().stream()
                        .filter(block -> query.span().contains(block.select().span())))
                .filter(block -> block.inputs()
                        .anyMatch(input -> input instanceof QueryTable table
                                && !(table.origin() instanceof QueryTable.Common)
                                && table.query().allRelations().contains(use)))
                .flatMap(block -> block.relations().stream())
                .toList();
        Collection<Relation> own = use.query().allRelations();
        boolean captured = use.query()
                .allNodes()
                .anyMatch(node -> node instanceof Expr.Column name
                        && bindings.isColumn(name, column -> !own.contains(column.relation()))
                        && between.stream()
                                .anyMatch(relation ->
                                        (name.table() == null || name.table().equals(relation.name()))
                                                && relation.column(name.name()).isPresent()));
        if (captured) {
            throw ErrorCode.UNSUPPORTED.error(
                    "a correlated common table whose outer column is hidden by a namesake where it is used");
        }
    }

    private boolean isAlreadyInlined(QueryTable use) {
        return bindings.queriesWithCommonTables().stream()
                .anyMatch(query -> isInlined(query) && query.with().contains(definition(use)));
    }

    static String columnList(Query.CommonTable table) {
        return table.columns().isEmpty()
                ? ""
                : table.columns().stream().map(SqlTemplate::quote).collect(Collectors.joining(", ", "(", ")"));
    }
}
