package io.shardgate.routing.planner.statement;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.route.Variables;
import io.shardgate.routing.sql.lexer.TokenCursor;
import io.shardgate.routing.sql.lexer.TokenKind;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.syntax.Span;
import io.shardgate.routing.support.Lists;
import java.util.List;
import java.util.Locale;

/** A SET statement. */
public record SetVariables(List<Assignment> assignments) implements Statement {
    /**
     * One assignment of the SET.
     *
     * @param span the whole assignment
     * @param name in lower case, without {@code @} or scope
     */
    public record Assignment(Span span, Target target, String name, Span value) {}

    public enum Target {
        USER_VARIABLE,
        SESSION_VARIABLE,
        /** {@code @@transaction_isolation} or {@code @@transaction_read_only} without a scope. */
        NEXT_TRANSACTION,
        /** NAMES or CHARACTER SET. */
        CHARACTER_SETS
    }

    static SetVariables read(TokenCursor cursor) {
        List<Assignment> assignments =
                Lists.map(cursor.splitAtCommas(), span -> assignment(new TokenCursor(cursor.tokens(), span), span));
        if (assignments.isEmpty()) {
            throw cursor.error("expected a variable");
        }
        return new SetVariables(assignments);
    }

    private static Assignment assignment(TokenCursor cursor, Span span) {
        Tokens tokens = cursor.tokens();
        if (cursor.accept("NAMES") || cursor.acceptCharacterSet()) {
            return new Assignment(span, Target.CHARACTER_SETS, "character_set_client", cursor.rest());
        }
        if (cursor.acceptAny("PASSWORD", "ROLE", "DEFAULT", "RESOURCE")) {
            throw ErrorCode.SERVER_ADMINISTRATION.error("SET " + tokens.word(span.from()));
        }
        if (cursor.acceptAny("GLOBAL", "PERSIST", "PERSIST_ONLY")) {
            throw globalSetting();
        }
        Target target = Target.SESSION_VARIABLE;
        String name;
        if (cursor.kind() == TokenKind.USER_VARIABLE) {
            target = Target.USER_VARIABLE;
            name = Variables.userName(tokens, cursor.next());
        } else if (cursor.kind() == TokenKind.SYSTEM_VARIABLE) {
            name = Variables.sessionName(tokens, cursor.next()).orElseThrow(SetVariables::globalSetting);
            boolean unscoped = tokens.name(span.from()).equalsIgnoreCase(name);
            if (unscoped && (name.equals("transaction_isolation") || name.equals("transaction_read_only"))) {
                target = Target.NEXT_TRANSACTION;
            }
        } else {
            cursor.acceptAny("SESSION", "LOCAL");
            name = cursor.name().toLowerCase(Locale.ROOT);
        }
        if (!cursor.acceptAny("=", ":=") || cursor.atEnd()) {
            throw cursor.error("expected = and a value");
        }
        return new Assignment(span, target, name, cursor.rest());
    }

    static SqlError globalSetting() {
        return ErrorCode.SERVER_ADMINISTRATION.error("changing a global setting");
    }
}
