package io.shardgate.routing.semantics.catalog;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** An index, with its parts in key order. */
public record IndexSchema(String name, Kind kind, List<Part> parts) {
    public IndexSchema {
        parts = List.copyOf(parts);
    }

    public boolean primary() {
        return kind == Kind.PRIMARY;
    }

    public boolean unique() {
        return kind == Kind.PRIMARY || kind == Kind.UNIQUE;
    }

    /** Whether rows that are equal in this index are equal in all these columns. */
    public boolean covers(List<String> columns) {
        return columns.stream()
                .allMatch(column -> parts.stream()
                        .anyMatch(part -> part.prefixLength() == 0 && column.equalsIgnoreCase(part.column())));
    }

    /** Whether it is unique, and rows that are equal in these columns are equal in it. */
    public boolean isWithin(List<String> columns) {
        return unique()
                && parts.stream()
                        .allMatch(part -> columns.stream().anyMatch(column -> column.equalsIgnoreCase(part.column())));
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
    }
}
