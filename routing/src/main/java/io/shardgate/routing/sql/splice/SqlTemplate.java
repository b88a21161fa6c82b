package io.shardgate.routing.sql.splice;

import io.shardgate.routing.sql.syntax.Span;
import java.util.ArrayList;
import java.util.List;

/** SQL for every statement of one shape. It refers to the client's tokens by position, and holds no literals. */
public record SqlTemplate(List<Part> parts) {
    public static final SqlTemplate EMPTY = new SqlTemplate(List.of());

    /** The client's statement, byte for byte. */
    public static final SqlTemplate UNCHANGED = of(Marker.WHOLE_STATEMENT);

    /** Overrides sql_select_limit and sql_safe_updates. MySQL would take a LIMIT of 2^64 - 1 for no LIMIT at all. */
    public static final String NO_LIMIT = "LIMIT " + Long.MAX_VALUE;

    public sealed interface Part {}

    /** SQL that the proxy generates. Anything from a client must be quoted before it goes in here. */
    public record Text(String sql) implements Part {}

    public record Slice(Span span) implements Part {}

    /** {@code AS} and the name that MySQL derives from a select item's original text, for an item that is edited. */
    public record DerivedName(Span item, boolean nested) implements Part {}

    public enum Marker implements Part {
        WHOLE_STATEMENT,
        LEADING_COMMENTS,
        TRAILING_COMMENTS,
        /** The name of the shard's database, with the dot after it. */
        DATABASE_QUALIFIER
    }

    /** A part whose text is known only at execution: see {@code Placeholders}. */
    public non-sealed interface Hole extends Part {}

    public SqlTemplate {
        parts = List.copyOf(parts);
    }

    /** Concatenates pieces: strings of generated SQL, spans of the client's text, {@link Part}s and templates. */
    public static SqlTemplate of(Object... pieces) {
        List<Part> parts = new ArrayList<>();
        for (Object piece : pieces) {
            switch (piece) {
                case String sql -> parts.add(new Text(sql));
                case Span span -> parts.add(new Slice(span));
                case Part part -> parts.add(part);
                case SqlTemplate template -> parts.addAll(template.parts);
                default -> throw new IllegalArgumentException(piece.getClass().getName());
            }
        }
        return new SqlTemplate(parts);
    }

    public static SqlTemplate join(String separator, List<SqlTemplate> templates) {
        List<Part> parts = new ArrayList<>();
        for (SqlTemplate template : templates) {
            if (!parts.isEmpty()) {
                parts.add(new Text(separator));
            }
            parts.addAll(template.parts);
        }
        return new SqlTemplate(parts);
    }

    /** A clause such as WHERE with its items, or nothing when there are none. */
    public static SqlTemplate clause(String keyword, String separator, List<SqlTemplate> items) {
        return items.isEmpty() ? EMPTY : of(keyword, join(separator, items));
    }

    public static String quote(String identifier) {
        return '`' + identifier.replace("`", "``") + '`';
    }

    public static String quote(String qualifier, String name) {
        return quote(qualifier) + "." + quote(name);
    }
}
