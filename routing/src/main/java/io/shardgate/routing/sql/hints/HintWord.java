package io.shardgate.routing.sql.hints;

import io.shardgate.routing.sql.lexer.Dialect;
import io.shardgate.routing.sql.lexer.Lexer;
import io.shardgate.routing.sql.lexer.MysqlCharset;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A token inside a hint comment, where SQL's keywords and comments mean nothing. {@code value} has no quotes. */
record HintWord(Kind kind, String value, int start, int end) {
    private static final String NAME = "[\\w$\\x{80}-\\x{10FFFF}]";
    private static final String NUMBER = "[-+]?(?:\\d++(?:\\.\\d*+)?|\\.\\d++)(?:[eE][-+]?\\d++)?(?!" + NAME + "|\\.)";
    private static final Pattern WITH_ESCAPES = pattern("'(?:[^'\\\\]++|\\\\.|'')*+'");
    private static final Pattern WITHOUT_ESCAPES = pattern("'(?:[^']++|'')*+'");

    enum Kind {
        NUMBER,
        WORD,
        QUOTED_NAME,
        STRING,
        DOUBLE_QUOTED_STRING,
        SYMBOL
    }

    static List<HintWord> scan(String text, Dialect dialect) {
        Matcher matcher = (dialect.noBackslashEscapes() ? WITHOUT_ESCAPES : WITH_ESCAPES).matcher(text);
        List<HintWord> words = new ArrayList<>();
        while (matcher.find()) {
            Kind kind = kind(matcher, dialect);
            String written = matcher.group();
            String value = switch (kind) {
                case STRING ->
                    Lexer.lex(written, dialect.withCharset(MysqlCharset.UTF8MB4))
                            .name(0);
                case QUOTED_NAME -> {
                    String quote = written.substring(0, 1);
                    yield written.substring(1, written.length() - 1).replace(quote + quote, quote);
                }
                default -> written;
            };
            words.add(new HintWord(kind, value, matcher.start(), matcher.end()));
        }
        return words;
    }

    /** Whether the token is this symbol, or this word in any case. */
    boolean is(String expected) {
        return (kind == Kind.SYMBOL || kind == Kind.WORD) && value.equalsIgnoreCase(expected);
    }

    private static Pattern pattern(String string) {
        return Pattern.compile("(?s)(?<number>" + NUMBER + ")|(?<word>" + NAME + "++)|(?<string>" + string + ")"
                + "|(?<backticks>`(?:[^`]++|``)*+`)|(?<quotes>\"(?:[^\"]++|\"\")*+\")|\\S");
    }

    private static Kind kind(Matcher matcher, Dialect dialect) {
        if (matcher.start("number") >= 0) {
            return Kind.NUMBER;
        } else if (matcher.start("word") >= 0) {
            return Kind.WORD;
        } else if (matcher.start("string") >= 0) {
            return Kind.STRING;
        } else if (matcher.start("quotes") >= 0) {
            return dialect.ansiQuotes() ? Kind.QUOTED_NAME : Kind.DOUBLE_QUOTED_STRING;
        }
        return matcher.start("backticks") >= 0 ? Kind.QUOTED_NAME : Kind.SYMBOL;
    }
}
