package io.shardgate.routing.planner.statement;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.sql.lexer.Constants;
import io.shardgate.routing.sql.lexer.TokenCursor;
import io.shardgate.routing.sql.syntax.QualifiedName;
import io.shardgate.routing.sql.syntax.Span;
import io.shardgate.vschema.key.Value;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * LOAD DATA LOCAL.
 *
 * @param target the table's name with any PARTITION clause
 * @param fields the tokens that name the column or variable for each field; none for all visible columns
 * @param assignments what follows SET
 */
public record Load(
        byte[] file,
        boolean replaces,
        QualifiedName table,
        Span target,
        @Nullable String charset,
        Layout layout,
        List<Span> fields,
        Span assignments)
        implements Statement {

    /** The FIELDS and LINES options. The strings hold raw bytes, one in each character. */
    public record Layout(
            String fieldEnd, String quote, String escape, String lineStart, String lineEnd, long skippedLines) {}

    static Load read(TokenCursor cursor) {
        if (!cursor.accept("DATA")) {
            throw ErrorCode.UNSUPPORTED.error("LOAD " + cursor.tokens().word(cursor.position()));
        }
        cursor.acceptAny("LOW_PRIORITY", "CONCURRENT");
        if (!cursor.accept("LOCAL")) {
            throw ErrorCode.SERVER_FILES.error("LOAD DATA without LOCAL");
        }
        cursor.expect("INFILE");
        byte[] file = string(cursor).getBytes(ISO_8859_1);
        boolean replaces = cursor.at("REPLACE");
        cursor.acceptAny("REPLACE", "IGNORE");
        cursor.expect("INTO", "TABLE");
        QualifiedName table = cursor.qualifiedName();
        if (cursor.accept("PARTITION")) {
            cursor.skipParentheses();
        }
        Span target = cursor.since(table.span().from());
        String charset = cursor.acceptCharacterSet() ? cursor.tokens().name(cursor.next()) : null;
        Layout layout = layout(cursor);
        List<Span> fields =
                cursor.at("(") ? new TokenCursor(cursor.tokens(), cursor.skipParentheses()).splitAtCommas() : List.of();
        if (!cursor.accept("SET")) {
            cursor.expectEnd();
        }
        return new Load(file, replaces, table, target, charset, layout, fields, cursor.rest());
    }

    private static Layout layout(TokenCursor cursor) {
        Map<String, String> fields =
                cursor.acceptAny("FIELDS", "COLUMNS") ? options(cursor, "TERMINATED", "ENCLOSED", "ESCAPED") : Map.of();
        Map<String, String> lines = cursor.accept("LINES") ? options(cursor, "STARTING", "TERMINATED") : Map.of();
        long skipped = 0;
        if (cursor.accept("IGNORE")) {
            String count = cursor.tokens().word(cursor.next());
            if (!count.matches("\\d{1,18}") || !cursor.acceptAny("LINES", "ROWS")) {
                throw cursor.error("expected a number of LINES");
            }
            skipped = Long.parseLong(count);
        }
        return new Layout(
                fields.getOrDefault("TERMINATED", "\t"),
                fields.getOrDefault("ENCLOSED", ""),
                fields.getOrDefault("ESCAPED", cursor.tokens().dialect().noBackslashEscapes() ? "" : "\\"),
                lines.getOrDefault("STARTING", ""),
                lines.getOrDefault("TERMINATED", "\n"),
                skipped);
    }

    private static Map<String, String> options(TokenCursor cursor, String... words) {
        Map<String, String> options = new HashMap<>();
        while (cursor.accept("OPTIONALLY", "ENCLOSED") || cursor.acceptAny(words)) {
            String word = cursor.tokens().word(cursor.position() - 1);
            cursor.expect("BY");
            options.put(word, string(cursor));
        }
        return options;
    }

    private static String string(TokenCursor cursor) {
        int token = cursor.next();
        return switch (Constants.read(cursor.tokens(), token, token + 1, position -> new Value.Opaque())) {
            case Value.Text text -> new String(text.bytes(), ISO_8859_1);
            case Value.Bits bits -> new String(bits.bytes(), ISO_8859_1);
            default -> throw cursor.tokens().syntaxError("expected a string", token);
        };
    }
}
