package io.shardgate.routing.sql.hints;

import io.shardgate.routing.sql.lexer.TokenKind;
import io.shardgate.routing.sql.lexer.Tokens;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Splits the proxy's hints from a hint comment. MySQL must not see them: it stops reading at an unknown hint. */
public final class HintParser {
    private static final String OPENING = "/*+";
    private static final String CLOSING = "*/";

    private HintParser() {}

    /** Parses the HINT token at {@code index}. Never fails: an unreadable hint becomes {@link Hint.Malformed}. */
    public static HintComment parse(Tokens tokens, int index) {
        String comment = tokens.text(index, index + 1);
        String body = body(comment);
        List<HintWord> words = HintWord.scan(body, tokens.dialect());
        List<Hint> ours = new ArrayList<>();
        List<String> others = new ArrayList<>();
        int copied = 0;
        for (int from = 0, to; from < words.size(); from = to) {
            to = end(words, from);
            if (HintReader.isOurs(words.get(from))) {
                int start = words.get(from).start();
                ours.add(HintReader.read(body.substring(start, words.get(to - 1).end()), words.subList(from, to)));
                others.add(body.substring(copied, start).strip());
                to += to < words.size() && words.get(to).is(",") ? 1 : 0;
                copied = words.get(to - 1).end();
            }
        }
        others.add(body.substring(copied).strip());
        String rest = String.join(" ", others).strip();
        return ours.isEmpty()
                ? new HintComment(List.of(), comment)
                : new HintComment(List.copyOf(ours), rest.isEmpty() ? "" : OPENING + " " + rest + " " + CLOSING);
    }

    /** Maps each variable that a SET_VAR hint names, in lower case, to the first hint comment that names it. */
    public static Map<String, String> settings(Tokens tokens) {
        Map<String, String> settings = new HashMap<>();
        for (int index = 0; index < tokens.count(); index++) {
            if (tokens.kind(index) == TokenKind.HINT) {
                List<HintWord> words = HintWord.scan(body(tokens.text(index, index + 1)), tokens.dialect());
                for (int from = 0; from + 2 < words.size(); from = end(words, from)) {
                    if (words.get(from).is("SET_VAR")) {
                        settings.putIfAbsent(
                                words.get(from + 2).value().toLowerCase(Locale.ROOT),
                                parse(tokens, index).forMysql());
                    }
                }
            }
        }
        return Map.copyOf(settings);
    }

    private static String body(String comment) {
        return comment.substring(OPENING.length(), comment.length() - CLOSING.length());
    }

    /** The end of the hint at {@code from}: a word and its parentheses. Unclosed parentheses run to the end. */
    private static int end(List<HintWord> words, int from) {
        int position = from + 1;
        for (int depth = 0;
                position < words.size()
                        && (depth > 0
                                || (position == from + 1 && words.get(position).is("(")));
                position++) {
            depth += words.get(position).is("(") ? 1 : words.get(position).is(")") ? -1 : 0;
        }
        return position;
    }
}
