package io.shardgate.routing.sql.lexer;

import io.shardgate.routing.error.ErrorCode;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The Vitess comment directives, {@code /*vt+ .. *}{@code /}, of a statement. They are not part of its shape, so they
 * are read again for each execution. As in Vitess, keys may be in any case, and unknown keys are ignored.
 *
 * @param timeoutMillis 0 for none
 */
public record Directives(long timeoutMillis, boolean scatterErrorsAsWarnings, boolean allowScatter) {
    public static final Directives NONE = new Directives(0, false, false);

    private static final String OPENING = "/*VT+";
    private static final int CLOSING_LENGTH = 2;
    private static final Pattern ITEM = Pattern.compile("\\S+");

    /** Scans only the gaps between tokens that are long enough to hold a directive. */
    public static Directives of(Tokens tokens) {
        Directives found = NONE;
        int from = tokens.textStart();
        for (int index = 0; index <= tokens.count(); index++) {
            int to = index < tokens.count() ? tokens.start(index) : tokens.textEnd();
            if (to - from > OPENING.length()) {
                found = found.plusThoseIn(tokens.source(), from, to);
            }
            from = tokens.end(index);
        }
        return found;
    }

    private Directives plusThoseIn(SourceText text, int from, int to) {
        Directives found = this;
        Comments comments = new Comments(text);
        for (int start = text.skipSpaces(from); start < to; ) {
            int end = comments.commentEnd(start);
            if (end - start > OPENING.length() && text.spells(start, start + OPENING.length(), OPENING)) {
                for (Matcher item = ITEM.matcher(text.decode(start + OPENING.length(), end - CLOSING_LENGTH));
                        item.find(); ) {
                    found = found.plus(item.group().split("=", 2));
                }
            }
            start = end > start ? text.skipSpaces(end) : to;
        }
        return found;
    }

    private Directives plus(String[] keyAndValue) {
        String key = keyAndValue[0].toUpperCase(Locale.ROOT);
        String value = keyAndValue.length > 1 ? keyAndValue[1].replace("\"", "") : "true";
        return switch (key) {
            case "QUERY_TIMEOUT_MS" -> new Directives(milliseconds(key, value), scatterErrorsAsWarnings, allowScatter);
            case "SCATTER_ERRORS_AS_WARNINGS" -> new Directives(timeoutMillis, flag(key, value), allowScatter);
            case "ALLOW_SCATTER" -> new Directives(timeoutMillis, scatterErrorsAsWarnings, flag(key, value));
            default -> this;
        };
    }

    private static long milliseconds(String key, String value) {
        if (!value.matches("[0-9]{1,12}")) {
            throw ErrorCode.WRONG_ARGUMENTS.error(key + ", which takes a number of milliseconds");
        }
        return Long.parseLong(value);
    }

    private static boolean flag(String key, String value) {
        if (!value.matches("(?i)[01tf]|true|false")) {
            throw ErrorCode.WRONG_ARGUMENTS.error(key + ", which takes true or false");
        }
        return value.matches("(?i)1|t|true");
    }
}
