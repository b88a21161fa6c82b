package io.shardgate.routing.semantics.catalog;

import io.shardgate.routing.sql.splice.SqlTemplate;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An index, with its parts in key order. */
public record IndexSchema(String name, Kind kind, List<Part> parts) {
    public IndexSchema {
        parts = List.copyOf(parts);
    }

    public boolean primary() {
        return kind == Kind.PRIMARY;
    }

    /** Whether this is a B-tree, and not a full-text or spatial index. */
    public boolean isTree() {
        return unique() || kind == Kind.PLAIN;
    }

    public boolean unique() {
        return kind == Kind.PRIMARY || kind == Kind.UNIQUE;
    }

    /** Whether the index contains each of these columns whole, not as a prefix. */
    public boolean covers(List<String> columns) {
        return columns.stream()
                .allMatch(column -> parts.stream()
                        .anyMatch(part -> part.prefixLength() == 0 && column.equalsIgnoreCase(part.column())));
    }

    /** Whether the index is unique and uses only these columns, which makes them unique too. */
    public boolean isWithin(List<String> columns) {
        return unique()
                && parts.stream()
                        .allMatch(part -> columns.stream().anyMatch(column -> column.equalsIgnoreCase(part.column())));
    }

    public boolean startsWith(String column) {
        return column.equalsIgnoreCase(parts.getFirst().column());
    }

    public enum Kind {
        PRIMARY,
        UNIQUE,
        PLAIN,
        FULLTEXT,
        SPATIAL
    }

    /** Either a column or an expression. {@code prefixLength} is 0 when the whole value is indexed. */
    public record Part(@Nullable String column, @Nullable String expression, int prefixLength, boolean descending) {
        public Part(String column) {
            this(column, null, 0, false);
        }

        /** The SQL expression whose values the index holds. */
        public String sql() {
            return column == null ? "(" + expression + ")" : indexed(SqlTemplate.quote(column));
        }

        /** The SQL for as much of a value as the index holds. */
        public String indexed(String value) {
            return prefixLength == 0 ? value : "LEFT(" + value + ", " + prefixLength + ")";
        }
    }

    public Stream<String> columnNames() {
        return parts.stream().flatMap(part -> Stream.ofNullable(part.column()));
    }

    public Stream<String> expressions() {
        return parts.stream().flatMap(part -> Stream.ofNullable(part.expression()));
    }

    public boolean isMultiValued() {
        return expressions().anyMatch(expression -> expression.matches("(?is)cast\\(.* array\\)"));
    }
}
