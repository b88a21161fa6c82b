package io.shardgate.routing.semantics.binding;

import static java.util.Objects.requireNonNull;

import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.sql.syntax.Locking;
import io.shardgate.routing.sql.syntax.Query;
import io.shardgate.routing.sql.syntax.Source;
import io.shardgate.routing.sql.syntax.Span;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The result of binding one statement: the table, column or select item that each name refers to. */
public final class Bindings {
    final List<Block> blocks = new ArrayList<>();
    final List<BaseTable> tables = new ArrayList<>();
    final List<SystemTable> systemTables = new ArrayList<>();
    final Map<Relation, Block> owners = new HashMap<>();
    final Map<Span, ColumnRef> columns = new HashMap<>();
    final Map<Span, Output> aliases = new HashMap<>();
    final Map<Span, QueryTable> subqueries = new HashMap<>();
    final Map<Span, Block> outerAggregates = new HashMap<>();
    final Set<Expr.Column> unresolved = new LinkedHashSet<>();
    final Set<ColumnRef> columnsUsed = new HashSet<>();
    final Set<Block> armsOfSetOperations = new HashSet<>();
    final Map<Span, List<Source.Table>> recursiveUses = new HashMap<>();
    final List<BoundQuery> roots = new ArrayList<>();
    final List<Query> withCommonTables = new ArrayList<>();

    Bindings() {}

    /** The outermost query. For a write, it is one block with the target tables and the write's expressions. */
    public BoundQuery root() {
        return roots.getFirst();
    }

    /** The query of INSERT .. SELECT. */
    public Optional<BoundQuery> insertedQuery() {
        return roots.stream().skip(1).findFirst();
    }

    public List<Block> blocks() {
        return Collections.unmodifiableList(blocks);
    }

    /** Every derived table, CTE reference and subquery. */
    public Stream<QueryTable> queryTables() {
        return blocks.stream().flatMap(Block::queryTables);
    }

    public Stream<BoundQuery> nestedQueries() {
        return queryTables().map(QueryTable::query);
    }

    public boolean isArmOfSetOperation(Block block) {
        return armsOfSetOperations.contains(block);
    }

    /** Whether any block uses the column, by name or through a star, USING or NATURAL. */
    public boolean isUsed(ColumnRef column) {
        return columnsUsed.contains(column);
    }

    public List<BaseTable> tables() {
        return Collections.unmodifiableList(tables);
    }

    /** References to system tables. Their columns stay unresolved, as a rewrite replaces these tables first. */
    public List<SystemTable> systemTables() {
        return Collections.unmodifiableList(systemTables);
    }

    /** Every expression node of the statement. */
    public Stream<Expr> nodes() {
        return blocks.stream().flatMap(Block::nodes);
    }

    public Stream<Expr.Call> calls() {
        return nodes().filter(Expr.Call.class::isInstance).map(Expr.Call.class::cast);
    }

    public Stream<Expr> calls(String function) {
        return nodes().filter(node -> Functions.is(node, function));
    }

    public Optional<Locking> lockOn(Relation relation) {
        return blockOf(relation).lockOn(relation);
    }

    public Block blockOf(Relation relation) {
        return requireNonNull(owners.get(relation));
    }

    /** The column that an expression refers to, directly or through a select-list alias or position. */
    public Optional<ColumnRef> column(Expr expr) {
        return Optional.ofNullable(expr instanceof Expr.Column ? columns.get(expr.span()) : null)
                .or(() -> alias(expr).map(Output::column));
    }

    /** The columns among these expressions. */
    public Stream<ColumnRef> columns(List<Expr> exprs) {
        return exprs.stream().flatMap(expr -> column(expr).stream());
    }

    public boolean isColumn(Expr expr, Predicate<ColumnRef> test) {
        return column(expr).filter(test).isPresent();
    }

    /** The select item that a name, or a position in GROUP BY or ORDER BY, stands for. */
    public Optional<Output> alias(Expr expr) {
        return Optional.ofNullable(aliases.get(expr.span()));
    }

    public List<Query> queriesWithCommonTables() {
        return Collections.unmodifiableList(withCommonTables);
    }

    /** Whether the block is the recursive part of a CTE. */
    public boolean recurses(Block block) {
        return recursiveUses.values().stream()
                .flatMap(List::stream)
                .anyMatch(use -> block.select().span().contains(use.span())
                        && block.relations().stream().anyMatch(OpaqueTable.class::isInstance));
    }

    public QueryTable subquery(Expr.Subquery subquery) {
        return requireNonNull(subqueries.get(subquery.span()));
    }

    /** Names that are unknown or ambiguous. They must reach a shard as written, so that MySQL reports the error. */
    public Set<Expr.Column> unresolved() {
        return Collections.unmodifiableSet(unresolved);
    }

    public boolean isRecursive(QueryTable table) {
        return table.origin() instanceof QueryTable.Common common
                && !recursiveUses(common.definition()).isEmpty();
    }

    /** The references that a recursive CTE makes to itself. */
    public List<Source.Table> recursiveUses(Query.CommonTable table) {
        return recursiveUses.getOrDefault(table.span(), List.of());
    }

    /** Whether a query refers to anything in the blocks around it, so that it can't run alone. */
    public boolean isCorrelated(BoundQuery query) {
        Set<Block> inside = query.allBlocks();
        Set<Output> outputs = Collections.newSetFromMap(new IdentityHashMap<>());
        inside.forEach(block -> outputs.addAll(block.outputs));
        return inside.stream()
                        .flatMap(block -> block.columnsUsed.stream())
                        .anyMatch(column -> !inside.contains(blockOf(column.relation())))
                || query.allNodes()
                        .anyMatch(node -> unresolved.contains(node)
                                || (outerAggregates.containsKey(node.span())
                                        && !inside.contains(outerAggregates.get(node.span())))
                                || alias(node)
                                        .filter(output -> !outputs.contains(output))
                                        .isPresent())
                || recursesOutside(query);
    }

    private boolean recursesOutside(BoundQuery query) {
        Span span = query.query().span();
        return recursiveUses.entrySet().stream()
                .anyMatch(entry -> entry.getKey().contains(span)
                        && entry.getValue().stream().anyMatch(use -> span.contains(use.span())));
    }
}
