package io.shardgate.routing.semantics.binding;

import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.sql.syntax.Locking;
import io.shardgate.routing.sql.syntax.Query;
import io.shardgate.routing.sql.syntax.Source;
import io.shardgate.routing.sql.syntax.Span;
import io.shardgate.routing.sql.syntax.Window;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One query block with its names resolved. The tables and WHERE of an UPDATE or DELETE are a block without outputs.
 * Only the binder changes it.
 */
public final class Block {
    private final Query.Select select;
    private final List<Query.Order> orderBy;
    private final Query.@Nullable Limit limit;
    private final int depth;

    final List<Relation> relations = new ArrayList<>();
    final List<QueryTable> subqueries = new ArrayList<>();
    final List<Output> outputs = new ArrayList<>();
    final List<Condition> conditions = new ArrayList<>();
    final List<Expr> expressions = new ArrayList<>();
    final List<Expr.Call> aggregates = new ArrayList<>();
    final Set<Relation> nullable = new HashSet<>();
    final Set<ColumnRef> columnsUsed = new LinkedHashSet<>();
    final List<Query.Lock> locking = new ArrayList<>();
    final IdentityHashMap<Source.Join, List<Condition.Equates>> sharedColumns = new IdentityHashMap<>();
    boolean sharesAggregates;
    boolean feedsInnerAggregate;

    Block(Query.Select select, List<Query.Order> orderBy, Query.@Nullable Limit limit, int depth) {
        this.select = select;
        this.orderBy = orderBy;
        this.limit = limit;
        this.depth = depth;
    }

    public Query.Select select() {
        return select;
    }

    public List<Query.Order> orderBy() {
        return orderBy;
    }

    public Query.@Nullable Limit limit() {
        return limit;
    }

    int depth() {
        return depth;
    }

    /** The relations of the FROM clause, in text order. */
    public List<Relation> relations() {
        return Collections.unmodifiableList(relations);
    }

    public List<QueryTable> subqueries() {
        return Collections.unmodifiableList(subqueries);
    }

    /** The relations of FROM, then the subqueries. */
    public Stream<Relation> inputs() {
        return Stream.concat(relations.stream(), subqueries.stream());
    }

    /** The derived tables, CTE references and subqueries among {@link #inputs}. */
    public Stream<QueryTable> queryTables() {
        return inputs().filter(QueryTable.class::isInstance).map(QueryTable.class::cast);
    }

    /** The result columns that are plain column references. */
    public Stream<ColumnRef> outputColumns() {
        return outputs.stream().flatMap(output -> Stream.ofNullable(output.column()));
    }

    /** For each result column, the column that it passes on, or null if it is computed. */
    public List<@Nullable ColumnRef> columnsByPosition() {
        return outputs.stream().<@Nullable ColumnRef>map(Output::column).toList();
    }

    /** The result columns of each star, by the star's span. */
    public Map<Span, List<Output>> stars() {
        return outputs.stream()
                .filter(output -> output.item().expr() instanceof Expr.Star)
                .collect(Collectors.groupingBy(output -> output.item().span()));
    }

    public List<Output> outputs() {
        return Collections.unmodifiableList(outputs);
    }

    public List<Condition> conditions() {
        return Collections.unmodifiableList(conditions);
    }

    /** What a join's USING or NATURAL equates. */
    public List<Condition.Equates> sharedColumns(Source.Join join) {
        return Collections.unmodifiableList(sharedColumns.getOrDefault(join, List.of()));
    }

    /** Every expression node of this block, outside its subqueries. */
    public Stream<Expr> nodes() {
        return expressions.stream().flatMap(Expr::walk);
    }

    /** The columns that this block uses, by name or through a star or USING. Outer references are included. */
    public Set<ColumnRef> columnsUsed() {
        return Collections.unmodifiableSet(columnsUsed);
    }

    /** The aggregate calls that are computed over this block's rows, wherever they are written. */
    public List<Expr.Call> aggregates() {
        return Collections.unmodifiableList(aggregates);
    }

    /** Whether an aggregate is written in a subquery but computed in an outer block, and this is either block. */
    public boolean sharesAggregates() {
        return sharesAggregates;
    }

    /** Whether the block has GROUP BY, and a subquery evaluated after it has an aggregate that uses its columns. */
    public boolean groupsFeedInnerAggregate() {
        return feedsInnerAggregate && !select.groupBy().isEmpty();
    }

    public boolean isGrouped() {
        return !aggregates.isEmpty() || !select.groupBy().isEmpty();
    }

    /** The windows in use, each with the PARTITION BY that it inherits from a named window. */
    public List<Window> windows() {
        return nodes().flatMap(node -> Stream.ofNullable(node instanceof Expr.Call call ? call.over() : null))
                .map(this::inherit)
                .toList();
    }

    private Window inherit(Window window) {
        Window root = window;
        for (int step = 0; step < select.windows().size() && root.base() != null; step++) {
            String base = root.base();
            root = select.windows().stream()
                    .filter(named -> named.name().equalsIgnoreCase(base))
                    .map(Query.NamedWindow::window)
                    .findFirst()
                    .orElse(root);
        }
        return new Window(null, root.partitionBy(), window.orderBy());
    }

    /** Whether an outer join may fill the relation's columns with NULLs. */
    public boolean isNullable(Relation relation) {
        return nullable.contains(relation);
    }

    public List<Query.Lock> locking() {
        return Collections.unmodifiableList(locking);
    }

    /** The locking clause, such as FOR UPDATE, that applies to the relation. */
    public Optional<Locking> lockOn(Relation relation) {
        return locking.stream()
                .filter(lock -> lock.of().isEmpty() || lock.of().contains(relation.name()))
                .map(Query.Lock::locking)
                .findFirst();
    }

    /** Whether MySQL can merge this block into an outer query, rather than materialize it. */
    public boolean isMergeable() {
        return !isGrouped()
                && !select().distinct()
                && select().having() == null
                && limit() == null
                && windows().isEmpty();
    }

    public Stream<BaseTable> baseTables() {
        return relations().stream().filter(BaseTable.class::isInstance).map(BaseTable.class::cast);
    }

    /** A locking clause for the block. MySQL rejects one that covers a JSON_TABLE, so it then names the tables. */
    public String lockingClause(Locking locking) {
        if (relations.stream().noneMatch(OpaqueTable.class::isInstance)) {
            return locking.sql();
        }
        String tables =
                baseTables().map(table -> SqlTemplate.quote(table.name())).collect(Collectors.joining(", "));
        String strength = new Locking(locking.exclusive(), Locking.Wait.WAIT).sql();
        return tables.isEmpty()
                ? ""
                : strength + " OF " + tables + locking.sql().substring(strength.length());
    }
}
