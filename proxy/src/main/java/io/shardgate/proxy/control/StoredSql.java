package io.shardgate.proxy.control;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.shardgate.routing.splice.SqlTemplate;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Turns the SQL that information_schema shows into SQL that can be run through the proxy. */
public final class StoredSql {
    private static final Pattern ESCAPE = Pattern.compile("\\\\(.)", Pattern.DOTALL);
    private static final String NAME = "`(?:[^`]++|``)*+`";
    /** A string, matched only to step over it, or a name with the names that it qualifies. */
    private static final Pattern STRING_OR_NAME =
            Pattern.compile("'(?:[^'\\\\]++|\\\\.)*+'|(" + NAME + ")((?:\\." + NAME + ")*+)", Pattern.DOTALL);

    private StoredSql() {}

    /** Expressions of columns and indexes are shown escaped, as if inside a string, and with a character a byte. */
    static String expression(String shown) {
        return ESCAPE.matcher(new String(shown.getBytes(ISO_8859_1), UTF_8))
                .replaceAll(escape -> Matcher.quoteReplacement(
                        switch (escape.group(1)) {
                            case "n" -> "\n";
                            case "r" -> "\r";
                            case "0" -> "\0";
                            case "Z" -> "\032";
                            default -> escape.group(1);
                        }));
    }

    /** MySQL quotes every name in a stored view, and qualifies tables with their databases. */
    public static String renameDatabases(String view, Map<String, String> newNames) {
        return STRING_OR_NAME.matcher(view).replaceAll(match -> {
            String first = match.group(1);
            String renamed = first == null || match.group(2).isEmpty()
                    ? null
                    : newNames.get(first.substring(1, first.length() - 1).replace("``", "`"));
            return Matcher.quoteReplacement(
                    renamed == null ? match.group() : SqlTemplate.quote(renamed) + match.group(2));
        });
    }
}
