package io.shardgate.routing.planner;

import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.Placeholders;
import io.shardgate.routing.plan.Plan;
import io.shardgate.routing.plan.SessionItem;
import io.shardgate.routing.plan.route.Variables;
import io.shardgate.routing.planner.analysis.BoundStatement;
import io.shardgate.routing.semantics.binding.Bindings;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.splice.Splice;
import io.shardgate.routing.sql.syntax.Dml;
import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.sql.syntax.Span;
import java.util.HashSet;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Puts the session's own values in place of DATABASE(), LAST_INSERT_ID() and the like. */
final class ReplaceSessionValues {
    private ReplaceSessionValues() {}

    static Optional<Plan.Rewrite> apply(BoundStatement statement) {
        Bindings bindings = statement.bindings();
        Tokens tokens = statement.tokens();
        Set<Span> compared = bindings.nodes()
                .filter(node -> node instanceof Expr.Comparison
                        && node.children().stream().anyMatch(Expr.Column.class::isInstance))
                .flatMap(comparison -> comparison.children().stream())
                .map(Expr::span)
                .collect(Collectors.toCollection(HashSet::new));
        if (statement.dml() instanceof Dml.Insert insert && insert.rows() instanceof Dml.ValueRows rows) {
            rows.expressions().forEach(cell -> compared.add(cell.span()));
        }
        Set<Span> neverTaken = bindings.calls("IF")
                .filter(call -> call.children().size() == 3
                        && tokens.is(call.span().from() + 2, "TRUE")
                        && tokens.is(call.span().from() + 3, ","))
                .map(call -> call.children().getLast().span())
                .collect(Collectors.toSet());
        Splice splice = statement.clientText();
        bindings.nodes()
                // Skip IF(TRUE, value, original), in which an earlier replacement keeps the original for its type.
                .filter(node -> !neverTaken.contains(node.span()))
                .forEach(node -> itemOf(node, tokens)
                        // Within one statement, LAST_INSERT_ID() must see what LAST_INSERT_ID(expr) has just set.
                        .filter(item -> item != SessionItem.LAST_INSERT_ID
                                || !statement.effects().has(Effects.Trait.SETS_INSERT_ID))
                        .ifPresent(item -> splice.replace(
                                node.span(), new Placeholders.SessionValue(item, compared.contains(node.span())))));
        return Plan.Rewrite.ifChanged(splice, "the session's own values");
    }

    private static Optional<SessionItem> itemOf(Expr node, Tokens tokens) {
        return switch (node) {
            case Expr.Call call
            when call.keyspace() == null && call.arguments().isEmpty() -> SessionItem.ofFunction(call.name());
            case Expr.Variable variable ->
                Variables.sessionName(tokens, variable.span().from())
                        .or(() -> Optional.of(tokens.word(variable.span().from()))
                                .filter(word -> word.startsWith("@@"))
                                .map(word -> word.substring(2).toLowerCase(Locale.ROOT)))
                        .flatMap(SessionItem::ofVariable);
            default -> Optional.empty();
        };
    }
}
