package io.shardgate.routing.planner;

import static java.util.Objects.requireNonNull;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.Placeholders;
import io.shardgate.routing.plan.Plan;
import io.shardgate.routing.plan.PlanningContext;
import io.shardgate.routing.planner.analysis.BoundStatement;
import io.shardgate.routing.semantics.binding.BaseTable;
import io.shardgate.routing.semantics.binding.Bindings;
import io.shardgate.routing.semantics.binding.Block;
import io.shardgate.routing.semantics.binding.BoundQuery;
import io.shardgate.routing.semantics.binding.ColumnRef;
import io.shardgate.routing.semantics.catalog.Catalog;
import io.shardgate.routing.semantics.catalog.ViewDefinition;
import io.shardgate.routing.sql.splice.Splice;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.sql.syntax.Locking;
import io.shardgate.routing.sql.syntax.Span;
import io.shardgate.vschema.TableName;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Replaces a view of a sharded keyspace by its query. On a shard, the view would read only that shard's rows. */
final class InlineViews {
    private InlineViews() {}

    static Optional<Plan.Rewrite> apply(BoundStatement statement) {
        List<BaseTable> views = statement.bindings().tables().stream()
                .filter(table -> table.schema().isView() && table.keyspace().sharded())
                .toList();
        if (views.isEmpty()) {
            return Optional.empty();
        }
        Bindings bindings = statement.bindings();
        Splice splice = statement.clientText();
        for (BaseTable view : views) {
            ViewDefinition definition = requireNonNull(view.schema().view());
            refuseWhatCannotBeInlined(statement, view, definition.query());
            String columns = view.columns().stream()
                    .map(column -> SqlTemplate.quote(column.name()))
                    .collect(Collectors.joining(", ", "(", ")"));
            TableName name = view.schema().name();
            Placeholders.Origin origin =
                    new Placeholders.Origin(view.name(), view.keyspace().name(), name.name());
            splice.replace(
                    statement.tokens().withBrackets(view.source().span()),
                    "(",
                    query(statement, view, definition),
                    lock(statement, view, definition) + ") AS " + SqlTemplate.quote(view.name()),
                    columns,
                    origin(statement, bindings.blockOf(view), origin));
            statement.respelling().spellOut(bindings.blockOf(view), splice);
        }
        bindings.nodes().forEach(node -> {
            boolean ofView = bindings.isColumn(node, column -> views.contains(column.relation()));
            if (ofView && node instanceof Expr.Column column && column.keyspace() != null) {
                splice.remove(new Span(node.span().from(), node.span().from() + 2));
            }
        });
        boolean forUpdate = views.stream()
                .anyMatch(
                        view -> bindings.lockOn(view).filter(Locking::exclusive).isPresent());
        return Optional.of(new Plan.Rewrite(
                splice.statement(), "views replaced by their queries", checks(statement, views), forUpdate));
    }

    private static void refuseWhatCannotBeInlined(BoundStatement statement, BaseTable view, String query) {
        if (statement.writtenTables().contains(view)) {
            throw ErrorCode.UNSUPPORTED.error("writing through a view of a sharded keyspace");
        }
        if (query.isEmpty()) {
            throw ErrorCode.UNSUPPORTED.error("a view that SHOW CREATE VIEW doesn't show to the backend user");
        }
        if (statement.catalog().temporary().stream()
                .anyMatch(table -> query.contains(SqlTemplate.quote(table.keyspace(), table.name())))) {
            throw ErrorCode.UNSUPPORTED.error("a view of a table that a temporary table hides");
        }
    }

    /**
     * Checks for the errors that inlining would hide. MySQL rejects an index hint or PARTITION on a view, a view of the
     * table being written, and a view that is invalid, which is how a view comes to have no columns in the catalog.
     */
    private static List<Plan.Rewrite.Check> checks(BoundStatement statement, List<BaseTable> views) {
        List<Plan.Rewrite.Check> checks = new ArrayList<>();
        for (BaseTable view : views) {
            Span span = view.source().span();
            if (view.columns().isEmpty()
                    || Stream.of("PARTITION", "INDEX", "KEY").anyMatch(word -> statement.mentions(span, word))) {
                Splice local = new Splice(statement.tokens().count());
                statement.respelling().rename(view, view.stored(), local);
                checks.add(new Plan.Rewrite.Check(
                        view.stored().shards().getFirst(), SqlTemplate.of("SELECT 1 FROM", local.text(span))));
            }
        }
        if (!statement.writtenTables().isEmpty()) {
            statement
                    .shardWithAllTables(views.getFirst().keyspace())
                    .ifPresent(shard -> checks.add(
                            new Plan.Rewrite.Check(shard, statement.shardText().statement())));
        }
        return checks;
    }

    private static SqlTemplate query(BoundStatement statement, BaseTable view, ViewDefinition definition) {
        if (definition.isCharsetDefault() || view.columns().isEmpty()) {
            return ViewText.of(definition, literal -> Set.of());
        }
        Predicate<ColumnRef> isFixed = fixedColumns(statement.catalog(), new HashMap<>());
        CollationUses outside = new CollationUses(statement, false, definition.collation(), isFixed);
        CollationUses inside =
                new CollationUses(bind(view, statement.catalog()), true, definition.collation(), isFixed);
        view.columns().forEach(column -> inside.useOutput(column.index(), outside.usesOf(column)));
        return ViewText.of(definition, inside::usesOf);
    }

    /** A test of whether a view's column takes its collation from a stored column, not from literals. */
    private static Predicate<ColumnRef> fixedColumns(Catalog catalog, Map<TableName, Optional<CollationUses>> known) {
        return column -> {
            BaseTable view = (BaseTable) column.relation();
            TableName name = view.schema().name();
            ViewDefinition definition = requireNonNull(view.schema().view());
            // The empty entry stops the recursion if a view refers to itself.
            if (known.putIfAbsent(name, Optional.empty()) == null
                    && !definition.query().isEmpty()) {
                known.put(
                        name,
                        Optional.of(new CollationUses(
                                bind(view, catalog), true, definition.collation(), fixedColumns(catalog, known))));
            }
            return requireNonNull(known.get(name))
                    .map(uses -> uses.outputIsFixed(column.index()))
                    .orElse(true);
        };
    }

    private static BoundStatement bind(BaseTable view, Catalog catalog) {
        return Planner.bind(
                requireNonNull(view.schema().view()).tokens(),
                new PlanningContext(catalog, view.keyspace().name()));
    }

    /** The locking clause for the inlined query. An outer clause locks a merged view's tables, not a subquery's. */
    private static String lock(BoundStatement statement, BaseTable view, ViewDefinition definition) {
        Optional<Locking> lock = statement.bindings().lockOn(view);
        if (lock.isEmpty() || definition.materialized()) {
            return "";
        }
        BoundQuery query = bind(view, statement.catalog()).bindings().root();
        return query.onlyBlock()
                .filter(Block::isMergeable)
                .map(block -> (" " + block.lockingClause(lock.get())).stripTrailing())
                .orElse("");
    }

    /** Needed only in the outermost query, whose tables appear in the result's column metadata. */
    static SqlTemplate origin(BoundStatement statement, Block block, Placeholders.Origin origin) {
        return statement.bindings().root().arms().contains(block) ? SqlTemplate.of(origin) : SqlTemplate.EMPTY;
    }
}
