package io.shardgate.routing.planner.statement;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.SessionItem;
import io.shardgate.routing.plan.route.Variables;
import io.shardgate.routing.semantics.binding.Functions;
import io.shardgate.routing.sql.lexer.TokenKind;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.syntax.Span;
import java.util.Locale;

/** Checks expressions that go to a shard unplanned, such as the arguments of CALL or the filter of SHOW. */
final class PlainExpressions {
    private PlainExpressions() {}

    /** Refuses whatever reads tables or files, needs the session's own values, or leaves state behind. */
    static void require(Tokens tokens, Span span, String place) {
        for (int index = span.from(); index < span.to(); index++) {
            if (tokens.is(index, "SELECT") || tokens.is(index, "TABLE")) {
                throw ErrorCode.UNSUPPORTED.error("a subquery in " + place);
            }
            if (tokens.is(index, ".") || tokens.is(index, ":=") || needsTheProxy(tokens, index)) {
                throw ErrorCode.UNSUPPORTED.error(tokens.word(index) + " in " + place);
            }
        }
    }

    /** Whether a token is a function or variable that a shard would answer for its own connection or server. */
    static boolean needsTheProxy(Tokens tokens, int index) {
        if (tokens.kind(index) == TokenKind.SYSTEM_VARIABLE) {
            return Variables.sessionName(tokens, index)
                    .flatMap(SessionItem::ofVariable)
                    .isPresent();
        }
        String name = tokens.name(index).toUpperCase(Locale.ROOT);
        return tokens.is(index, "CURRENT_USER")
                || (tokens.is(index + 1, "(")
                        && (name.equals("LOAD_FILE")
                                || Functions.NAMED_LOCKS.contains(name)
                                || SessionItem.ofFunction(name).isPresent()));
    }
}
