package io.shardgate.routing.planner;

import io.shardgate.routing.plan.Placeholders;
import io.shardgate.routing.plan.Placeholders.SystemRows;
import io.shardgate.routing.plan.Plan;
import io.shardgate.routing.planner.analysis.BoundStatement;
import io.shardgate.routing.semantics.binding.Conjuncts;
import io.shardgate.routing.semantics.binding.SystemTable;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.splice.Splice;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.sql.syntax.Query;
import io.shardgate.routing.sql.syntax.Span;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Replaces system tables by derived tables that describe the keyspaces. A shard would describe only itself. */
final class InlineSystemTables {
    private InlineSystemTables() {}

    static Optional<Plan.Rewrite> apply(BoundStatement statement) {
        List<SystemTable> tables = statement.bindings().systemTables();
        if (tables.isEmpty()) {
            return Optional.empty();
        }
        Splice splice = statement.clientText();
        Stream<Expr> qualified = statement.bindings().nodes().filter(InlineSystemTables::namesItsSchema);
        qualified.forEach(
                node -> splice.remove(new Span(node.span().from(), node.span().from() + 2)));
        for (SystemTable table : tables) {
            String alias = table.source().exposedName();
            Placeholders.Origin origin =
                    new Placeholders.Origin(alias, table.schema().toLowerCase(Locale.ROOT), table.name());
            splice.replace(
                    statement.tokens().withBrackets(table.source().span()),
                    "(",
                    new SystemRows(table.schema(), table.name(), mentionedNames(statement), filters(table)),
                    ") AS " + SqlTemplate.quote(alias),
                    InlineViews.origin(statement, table.block(), origin));
            statement.respelling().spellOut(table.block(), splice);
            // MySQL names a result column as the information_schema view defines it, in upper case.
            for (Query.Item item : table.block().select().items()) {
                if (item.expr() instanceof Expr.Column column
                        && item.alias() == null
                        && statement.bindings().column(column).isEmpty()
                        && table.schema().equalsIgnoreCase(SystemTable.INFORMATION_SCHEMA)
                        && !table.name().equals("PROCESSLIST")) {
                    String qualifier = column.table() == null ? "" : SqlTemplate.quote(column.table()) + ".";
                    String name = column.name().toUpperCase(Locale.ROOT);
                    splice.replace(column.span(), qualifier + SqlTemplate.quote(name));
                    splice.keepName(item.span(), name);
                }
            }
        }
        return Optional.of(new Plan.Rewrite(splice.statement(), "system tables replaced by rows about the keyspaces"));
    }

    private static boolean namesItsSchema(Expr node) {
        return (node instanceof Expr.Column column
                        && SystemTable.INFORMATION_SCHEMA.equalsIgnoreCase(column.keyspace()))
                || (node instanceof Expr.Star star && SystemTable.INFORMATION_SCHEMA.equalsIgnoreCase(star.keyspace()));
    }

    /** Every name in the statement, as any may be a column. Null if a star or NATURAL needs all columns. */
    private static @Nullable Set<String> mentionedNames(BoundStatement statement) {
        Tokens tokens = statement.tokens();
        if (statement.mentions(new Span(0, tokens.count()), "NATURAL")
                || statement.bindings().nodes().anyMatch(Expr.Star.class::isInstance)) {
            return null;
        }
        return IntStream.range(0, tokens.count())
                .filter(tokens::isName)
                .mapToObj(index -> tokens.name(index).toUpperCase(Locale.ROOT))
                .collect(Collectors.toUnmodifiableSet());
    }

    /** The = and LIKE filters in WHERE. They reject NULL, so they can be applied early even under an outer join. */
    private static List<SystemRows.Filter> filters(SystemTable table) {

        List<SystemRows.Filter> filters = new ArrayList<>();
        for (Expr condition : Conjuncts.of(table.block().select().where())) {
            boolean like = condition instanceof Expr.Like;
            boolean equality =
                    condition instanceof Expr.Comparison comparison && comparison.operator() == Expr.Operator.EQUAL;
            if ((like || equality)
                    && condition.children().getFirst() instanceof Expr.Column column
                    && condition.children().getLast() instanceof Expr.Constant value
                    && value.span().from() == column.span().to() + 1
                    && value.span().to() == condition.span().to()
                    && (column.table() == null
                            || column.table().equals(table.source().exposedName()))) {
                filters.add(new SystemRows.Filter(column.name().toUpperCase(Locale.ROOT), like, value.span()));
            }
        }
        return filters;
    }
}
