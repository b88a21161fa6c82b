package io.shardgate.routing.sql.syntax;

/** The tokens from {@code from} up to but excluding {@code to}. Every statement of one shape has the same spans. */
public record Span(int from, int to) {
    public static Span token(int index) {
        return new Span(index, index + 1);
    }

    /** The empty span just before a token, where text can be inserted. */
    public static Span before(int index) {
        return new Span(index, index);
    }

    public boolean contains(Span other) {
        return from <= other.from && other.to <= to;
    }

    public boolean isEmpty() {
        return from == to;
    }
}
