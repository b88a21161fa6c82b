package io.shardgate.routing.planner;

import static java.util.Objects.requireNonNull;

import io.shardgate.routing.analysis.BoundStatement;
import io.shardgate.routing.binding.BaseTable;
import io.shardgate.routing.binding.Block;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.lexer.Lexer;
import io.shardgate.routing.lexer.Tokens;
import io.shardgate.routing.plan.Holes;
import io.shardgate.routing.plan.Plan;
import io.shardgate.routing.plan.PlanningContext;
import io.shardgate.routing.splice.Splice;
import io.shardgate.routing.splice.SqlTemplate;
import io.shardgate.routing.syntax.Expr;
import io.shardgate.routing.syntax.Span;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** Puts a view's query in place of its name. Left to a shard, the view would read that shard's rows alone. */
final class InlineViews {
    private InlineViews() {}

    static Optional<Plan.Rewrite> apply(BoundStatement statement) {
        List<BaseTable> views = statement.bindings().tables().stream()
                .filter(table -> table.schema().isView() && table.keyspace().sharded())
                .toList();
        if (views.isEmpty()) {
            return Optional.empty();
        }
        Splice splice = statement.clientText();
        for (BaseTable view : views) {
            String definition = requireNonNull(view.schema().viewDefinition());
            if (statement.writtenTables().contains(view)) {
                throw ErrorCode.UNSUPPORTED.error("writing through a view of a sharded keyspace");
            }
            if (definition.isEmpty()) {
                throw ErrorCode.UNSUPPORTED.error("a view that the backend user lacks SHOW VIEW for");
            }
            if (definition.contains("\\") && statement.tokens().dialect().noBackslashEscapes()) {
                throw ErrorCode.UNSUPPORTED.error("a view with escapes in its strings under NO_BACKSLASH_ESCAPES");
            }
            if (statement.catalog().temporary().stream()
                    .anyMatch(table -> definition.contains(
                            SqlTemplate.quote(table.keyspace()) + "." + SqlTemplate.quote(table.name())))) {
                throw ErrorCode.UNSUPPORTED.error("a view of a table that a temporary table hides");
            }
            String columns = view.columns().stream()
                    .map(column -> SqlTemplate.quote(column.name()))
                    .collect(Collectors.joining(", ", "(", ")"));
            splice.replace(
                    statement.tokens().withBrackets(view.source().span()),
                    "(" + definition + lock(statement, view, definition) + ") AS " + SqlTemplate.quote(view.name()),
                    columns,
                    origin(
                            statement,
                            statement.bindings().blockOf(view),
                            new Holes.Origin(
                                    view.name(),
                                    view.keyspace().name(),
                                    view.schema().name().name())));
            statement.respelling().spellOut(statement.bindings().blockOf(view), splice);
        }
        statement.bindings().nodes().forEach(node -> {
            boolean ofView = statement
                    .bindings()
                    .column(node)
                    .filter(column -> views.contains(column.relation()))
                    .isPresent();
            if (ofView && node instanceof Expr.Column column && column.keyspace() != null) {
                splice.remove(new Span(node.span().from(), node.span().from() + 2));
            }
        });
        return Optional.of(new Plan.Rewrite(splice.statement(), "views replaced by their queries"));
    }

    /** A locking clause reaches the tables of a view that MySQL merges, but never those of a derived table. */
    private static String lock(BoundStatement statement, BaseTable view, String definition) {
        return statement
                .bindings()
                .blockOf(view)
                .lockOn(view)
                .filter(lock -> isMerged(statement, view, definition))
                .map(lock -> " " + lock.sql())
                .orElse("");
    }

    private static boolean isMerged(BoundStatement statement, BaseTable view, String definition) {
        Tokens tokens = Lexer.lex(definition, statement.tokens().dialect());
        return Planner.bind(
                        tokens,
                        new PlanningContext(statement.catalog(), view.keyspace().name()))
                .bindings()
                .root()
                .onlyBlock()
                .filter(block -> !block.isGrouped()
                        && !block.select().distinct()
                        && block.select().having() == null
                        && block.limit() == null
                        && block.windows().isEmpty())
                .isPresent();
    }

    /** Only the outermost query's tables name the result's columns. */
    static SqlTemplate origin(BoundStatement statement, Block block, Holes.Origin origin) {
        return statement.bindings().root().arms().contains(block) ? SqlTemplate.of(origin) : SqlTemplate.EMPTY;
    }
}
