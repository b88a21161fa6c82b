package io.shardgate.proxy.cluster.schema;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.shardgate.routing.semantics.catalog.ViewDefinition;
import io.shardgate.routing.sql.lexer.Constants;
import io.shardgate.routing.sql.lexer.MysqlCharset;
import io.shardgate.routing.sql.lexer.MysqlCollation;
import io.shardgate.routing.sql.lexer.TokenKind;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.splice.Literals;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.vschema.key.Value;
import java.util.Arrays;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Turns the SQL that information_schema shows into SQL that can be run through the proxy. */
public final class StoredSql {
    private static final Pattern ESCAPE = Pattern.compile("\\\\(.)", Pattern.DOTALL);
    private static final String NAME = "`(?:[^`]++|``)*+`";
    private static final Pattern QUALIFIED = Pattern.compile(NAME);

    /** Matches a string literal, only to skip it, or a dotted name such as {@code `db`.`table`}. */
    private static final Pattern STRING_OR_NAME =
            Pattern.compile("'(?:[^'\\\\]++|\\\\.)*+'|(" + NAME + ")((?:\\." + NAME + ")*+)", Pattern.DOTALL);

    private StoredSql() {}

    /** Decodes a column's or index's expression, which information_schema escapes and shows as one character a byte. */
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

    /**
     * Extracts the query from SHOW CREATE VIEW, and replaces database names with keyspaces. That output mixes character
     * sets, so string literals that aren't valid in the client's character set become hexadecimal.
     */
    static String viewQuery(Tokens shown, MysqlCollation collation, String database, Map<String, String> keyspaces) {
        int from = 0;
        while (!shown.is(from++, "AS")) {
            if (from >= shown.count()) {
                throw shown.syntaxError("expected AS", from);
            }
        }
        int to = shown.is(shown.count() - 1, "OPTION") ? shown.count() - 4 : shown.count();
        return renameDatabases(respell(shown, from, to, collation.charset(), database), keyspaces);
    }

    private static String respell(Tokens tokens, int from, int to, MysqlCharset connection, String database) {
        StringBuilder sql = new StringBuilder();
        for (int index = from; index < to; index++) {
            if (index > from && tokens.start(index) > tokens.end(index - 1)) {
                sql.append(' ');
            }
            if (tokens.kind(index) == TokenKind.INTRODUCER
                    && (tokens.is(index - 1, "PATH") || ViewDefinition.isJsonPath(tokens, index + 1))) {
                MysqlCharset charset = MysqlCharset.named(
                                tokens.text(index, index + 1).substring(1))
                        .orElseThrow();
                byte[] path = bytes(tokens, ++index);
                sql.append(quote(charset.decode(path)));
            } else if (tokens.kind(index).isFolded()) {
                Tokens items = tokens.unfold(index);
                sql.append(respell(items, 0, items.count(), connection, database));
            } else if (tokens.kind(index) == TokenKind.STRING) {
                sql.append(string(tokens, index, connection));
            } else {
                // Qualify a stored function: it belongs to the view's database, not to the reader's default.
                boolean isFunction = tokens.kind(index) == TokenKind.QUOTED_IDENTIFIER
                        && tokens.is(index + 1, "(")
                        && tokens.start(index + 1) == tokens.end(index)
                        && !tokens.is(index - 1, ".");
                sql.append(isFunction ? SqlTemplate.quote(database) + "." : "").append(tokens.text(index, index + 1));
            }
        }
        return sql.toString();
    }

    private static String string(Tokens tokens, int index, MysqlCharset connection) {
        byte[] bytes = bytes(tokens, index);
        if (tokens.kind(index - 1) == TokenKind.INTRODUCER) {
            return " " + Literals.hex(bytes);
        }
        MysqlCharset client = tokens.dialect().charset();
        String text = tokens.name(index);
        if (!Arrays.equals(client.encode(text), bytes)) {
            return Literals.hex(bytes, (connection == MysqlCharset.BINARY ? connection : client).mysqlName());
        }
        return quote(text);
    }

    private static byte[] bytes(Tokens tokens, int index) {
        return ((Value.Text) Constants.read(tokens, index, index + 1, unused -> new Value.Opaque())).bytes();
    }

    private static String quote(String text) {
        return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'";
    }

    /** Whether a dotted name starts with a database. In {@code a.b}, it does only if b is a table or a function. */
    private static boolean startsWithDatabase(String view, MatchResult name) {
        long qualified = QUALIFIED.matcher(name.group(2)).results().count();
        int before = name.start();
        while (before > 0 && view.charAt(before - 1) == '(') {
            before--;
        }
        return qualified > 1
                || (qualified == 1
                        && (view.startsWith("(", name.end())
                                || view.startsWith("from ", before - 5)
                                || view.startsWith("join ", before - 5)));
    }

    /** Renames database qualifiers. Relies on MySQL quoting every name in a stored view and qualifying its tables. */
    public static String renameDatabases(String view, Map<String, String> newNames) {
        return STRING_OR_NAME.matcher(view).replaceAll(match -> {
            String first = match.group(1);
            String renamed = first == null || !startsWithDatabase(view, match)
                    ? null
                    : newNames.get(first.substring(1, first.length() - 1).replace("``", "`"));
            return Matcher.quoteReplacement(
                    renamed == null ? match.group() : SqlTemplate.quote(renamed) + match.group(2));
        });
    }
}
