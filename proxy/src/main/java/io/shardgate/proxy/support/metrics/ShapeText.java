package io.shardgate.proxy.support.metrics;

import io.shardgate.routing.sql.lexer.Tokens;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** Writes a statement without its literals, comments and hints, on one line. */
final class ShapeText {
    static final int LONGEST = 2000;
    private static final Pattern LINE_BREAKERS = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]");
    private static final List<String> COMMANDS = List.of(
            "COMMIT",
            "BEGIN",
            "SET",
            "ROLLBACK",
            "START",
            "SHOW",
            "SELECT",
            "INSERT",
            "UPDATE",
            "DELETE",
            "REPLACE",
            "WITH",
            "CALL",
            "CREATE",
            "ALTER",
            "DROP",
            "TRUNCATE",
            "RENAME",
            "ANALYZE",
            "OPTIMIZE",
            "LOAD",
            "LOCK",
            "UNLOCK",
            "USE",
            "SAVEPOINT",
            "RELEASE",
            "PREPARE",
            "EXECUTE",
            "EXPLAIN",
            "VEXPLAIN",
            "KILL");

    private ShapeText() {}

    static String of(Tokens tokens) {
        return of(tokens, name -> true);
    }

    /** A quoted identifier that {@code showsName} rejects is masked as {@code ?}. */
    static String of(Tokens tokens, Predicate<String> showsName) {
        StringBuilder text = new StringBuilder();
        for (int index = 0; index < tokens.count() && text.length() <= LONGEST; index++) {
            if (index > 0 && tokens.start(index) > tokens.end(index - 1)) {
                text.append(' ');
            }
            text.append(token(tokens, index, showsName));
        }
        return oneLine(text.length() > LONGEST ? text.substring(0, LONGEST) + "..." : text.toString());
    }

    /** Shows only the first keyword, for an unparsed statement in which any word might be a password or a value. */
    static String command(Tokens tokens) {
        for (String command : COMMANDS) {
            if (tokens.is(0, command)) {
                return tokens.count() == 1 ? command : command + " ...";
            }
        }
        return "...";
    }

    static String oneLine(String text) {
        return LINE_BREAKERS.matcher(text).replaceAll(" ");
    }

    private static String token(Tokens tokens, int index, Predicate<String> showsName) {
        return switch (tokens.kind(index)) {
            case WORD, IDENTIFIER, INTRODUCER, SYMBOL, SYSTEM_VARIABLE -> tokens.text(index, index + 1);
            case QUOTED_IDENTIFIER -> showsName.test(tokens.name(index)) ? tokens.text(index, index + 1) : "?";
            case USER_VARIABLE ->
                tokens.text(index, index + 1).matches("@[\\w$.]+") ? tokens.text(index, index + 1) : "@?";
            case HINT -> "/*+ ... */";
            case CONSTANT_LIST, CONSTANT_ROWS -> "(?, ...)";
            default -> "?";
        };
    }
}
