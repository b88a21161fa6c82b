package io.shardgate.routing.plan;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.sql.lexer.Dialect;
import io.shardgate.routing.sql.lexer.MysqlCharset;
import io.shardgate.routing.sql.lexer.MysqlCollation;
import io.shardgate.routing.sql.splice.Literals;
import io.shardgate.routing.sql.splice.SqlTemplate;
import java.util.Arrays;
import java.util.Set;

/**
 * A string literal in a view's definition. Its SQL depends on the collation of the session that reads the view.
 *
 * @param uses how its collation matters; empty if an introducer already gives it the view's collation
 * @param bare whether MySQL's grammar forbids an introducer at its position, as after SEPARATOR
 */
public record ViewLiteral(String text, MysqlCollation collation, Set<Use> uses, boolean bare)
        implements SqlTemplate.Hole {
    private static final Set<MysqlCharset> UNICODE = Set.of(
            MysqlCharset.UTF8MB3,
            MysqlCharset.UTF8MB4,
            MysqlCharset.UCS2,
            MysqlCharset.UTF16,
            MysqlCharset.UTF16LE,
            MysqlCharset.UTF32);

    public enum Use {
        /** The literal is compared or combined with a column, whose collation wins. */
        YIELDS,
        /** The literal is compared, sorted or grouped under its own collation. */
        DECIDES,
        /** The literal is compared with text in the collation of the session that reads the view. */
        COMPETES
    }

    /** The SQL for a session with this dialect and {@code collation_connection}. */
    public String sql(Dialect dialect, MysqlCollation reader) {
        boolean spellable = holds(dialect.charset()) && holds(reader.charset());
        // Binary strings are never converted, so there the bytes themselves must agree.
        if (reader.charset() == MysqlCharset.BINARY || collation.charset() == MysqlCharset.BINARY) {
            spellable &= isAscii()
                    || Arrays.equals(
                            reader.charset().encode(text), collation.charset().encode(text));
        }
        if (spellable && (bare || reader.equals(collation))) {
            String escaped = dialect.noBackslashEscapes() ? text : text.replace("\\", "\\\\");
            return "'" + escaped.replace("'", "''") + "'";
        }
        if (bare) {
            throw ErrorCode.UNSUPPORTED.error(
                    "a view with a SEPARATOR, ENUM or JSON path that the session's character set lacks; use SET NAMES utf8mb4");
        }
        boolean competes = uses.contains(Use.COMPETES);
        boolean prevails = competes && prevailsOver(reader);
        boolean decides = uses.contains(Use.DECIDES) || prevails;
        if (decides && (uses.contains(Use.YIELDS) || (competes && !prevails))) {
            throw ErrorCode.UNSUPPORTED.error(
                    "comparing a view's text by two collations in one statement; use SET NAMES %s COLLATE %s"
                            .formatted(collation.charset().mysqlName(), collation.name()));
        }
        byte[] bytes = collation.charset().encode(text);
        String charset = collation.charset().mysqlName();
        return decides
                ? "(" + Literals.hex(bytes, charset) + " COLLATE " + collation.name() + ")"
                : Literals.hex(bytes, charset);
    }

    private boolean isAscii() {
        return text.chars().allMatch(character -> character < 0x80);
    }

    private boolean holds(MysqlCharset charset) {
        return isAscii()
                || charset == MysqlCharset.UTF8MB4
                || (charset == collation.charset() && charset.canSpell(text))
                || (bare && charset.canSpell(text) && text.codePoints().allMatch(Character::isBmpCodePoint));
    }

    /** MySQL's rule for two literals: the wider character set wins, and within one the binary collation. */
    private boolean prevailsOver(MysqlCollation reader) {
        int difference = reader.charset() == collation.charset()
                ? Boolean.compare(
                        collation.name().endsWith("_bin"), reader.name().endsWith("_bin"))
                : width(collation.charset()) - width(reader.charset());
        if (difference == 0 && !reader.equals(collation)) {
            throw ErrorCode.MIXED_COLLATIONS.error(collation.name(), reader.name());
        }
        return difference >= 0;
    }

    private static int width(MysqlCharset charset) {
        return switch (charset) {
            case BINARY -> 4;
            case UTF8MB4 -> 3;
            default -> UNICODE.contains(charset) ? 2 : charset == MysqlCharset.ASCII ? 0 : 1;
        };
    }
}
