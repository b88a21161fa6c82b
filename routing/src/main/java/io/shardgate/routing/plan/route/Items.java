package io.shardgate.routing.plan.route;

import io.shardgate.routing.sql.lexer.TokenKind;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.syntax.Span;
import java.util.ArrayList;
import java.util.List;

/** The comma-separated items of a list. A list that the lexer folded into one token is unfolded first. */
public record Items(Tokens tokens, List<Span> spans) {
    /** The items between a list's parentheses. */
    public static Items ofList(Tokens statement, Span list) {
        if (statement.kind(list.from()) != TokenKind.CONSTANT_LIST) {
            return new Items(statement, inside(statement, list));
        }
        Tokens unfolded = statement.unfold(list.from());
        return new Items(unfolded, inside(unfolded, new Span(0, unfolded.count())));
    }

    /** The rows after VALUES. */
    public static Items ofRows(Tokens statement, Span rows) {
        if (statement.kind(rows.from()) != TokenKind.CONSTANT_ROWS) {
            return new Items(statement, split(statement, rows.from(), rows.to()));
        }
        Tokens unfolded = statement.unfold(rows.from());
        return new Items(unfolded, split(unfolded, 0, unfolded.count()));
    }

    /** Whether there is just one row after VALUES. It scans only the first. */
    public static boolean isOneRow(Tokens statement, Span rows) {
        if (statement.kind(rows.from()) == TokenKind.CONSTANT_ROWS) {
            Tokens unfolded = statement.unfold(rows.from());
            return unfolded.closing(0) == unfolded.count() - 1;
        }
        return statement.closing(statement.is(rows.from(), "ROW") ? rows.from() + 1 : rows.from()) == rows.to() - 1;
    }

    /** The cells of an item that is {@code (..)} or {@code ROW(..)}; none for any other. */
    public List<Span> cells(Span item) {
        return inside(tokens, item);
    }

    private static List<Span> inside(Tokens tokens, Span tuple) {
        int opening = tokens.is(tuple.from(), "ROW") ? tuple.from() + 1 : tuple.from();
        boolean enclosed = tokens.is(opening, "(") && tokens.closing(opening) == tuple.to() - 1;
        return enclosed ? split(tokens, opening + 1, tuple.to() - 1) : List.of();
    }

    private static List<Span> split(Tokens tokens, int from, int to) {
        List<Span> items = new ArrayList<>();
        int start = from;
        int index = from;
        while (index < to) {
            if (tokens.is(index, ",")) {
                items.add(new Span(start, index));
                start = index + 1;
            }
            index = (tokens.is(index, "(") ? tokens.closing(index) : index) + 1;
        }
        if (from < to) {
            items.add(new Span(start, to));
        }
        return items;
    }
}
