package io.shardgate.routing.sql.lexer;

import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.sql.syntax.QualifiedName;
import io.shardgate.routing.sql.syntax.Span;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** Reads a range of tokens from left to right. Words are given in upper case; a mismatch is error 1064. */
public final class TokenCursor {
    private final Tokens tokens;
    private final int end;
    private int position;

    public TokenCursor(Tokens tokens) {
        this(tokens, 0, tokens.count());
    }

    public TokenCursor(Tokens tokens, Span span) {
        this(tokens, span.from(), span.to());
    }

    public TokenCursor(Tokens tokens, int from, int to) {
        this.tokens = tokens;
        this.position = from;
        this.end = to;
    }

    public Tokens tokens() {
        return tokens;
    }

    public int position() {
        return position;
    }

    public void moveTo(int index) {
        position = index;
    }

    public boolean atEnd() {
        return position >= end;
    }

    public TokenKind kind() {
        return atEnd() ? TokenKind.END : tokens.kind(position);
    }

    public Span rest() {
        return new Span(position, end);
    }

    public Span since(int from) {
        return new Span(from, position);
    }

    /** Whether these words or symbols come next, in this order. */
    public boolean at(String... words) {
        for (int i = 0; i < words.length; i++) {
            if (position + i >= end || !tokens.is(position + i, words[i])) {
                return false;
            }
        }
        return true;
    }

    /** Steps over these words or symbols if all come next, in this order. */
    public boolean accept(String... words) {
        boolean found = at(words);
        position += found ? words.length : 0;
        return found;
    }

    /** Steps over CHARACTER SET in any of its spellings. */
    public boolean acceptCharacterSet() {
        return accept("CHARACTER", "SET") || accept("CHAR", "SET") || accept("CHARSET");
    }

    /** Steps over a clause {@code DEFINER = account}, if one is next. */
    public boolean acceptDefiner() {
        if (!accept("DEFINER", "=")) {
            return false;
        }
        next();
        if (!accept("(", ")") && kind() == TokenKind.USER_VARIABLE) {
            next();
        }
        return true;
    }

    public boolean acceptAny(String... words) {
        for (String word : words) {
            if (accept(word)) {
                return true;
            }
        }
        return false;
    }

    public void expect(String... words) {
        if (!accept(words)) {
            throw error("expected " + String.join(" ", words));
        }
    }

    public void expectEnd() {
        if (!atEnd()) {
            throw error("unexpected text");
        }
    }

    /** Steps over any one token and gives its index. */
    public int next() {
        if (atEnd()) {
            throw error("unexpected end");
        }
        return position++;
    }

    public boolean atName() {
        return !atEnd() && tokens.isName(position);
    }

    public String name() {
        if (!atName()) {
            throw error("expected a name");
        }
        return tokens.name(position++);
    }

    /** A name, or a string in the places where MySQL takes either. */
    public String nameOrString() {
        return kind() == TokenKind.STRING ? tokens.name(position++) : name();
    }

    public QualifiedName qualifiedName() {
        int from = position;
        String first = name();
        if (!accept(".")) {
            return new QualifiedName(since(from), null, first);
        }
        String second = name();
        // Reject k.a.b here: once the keyspace is removed, a shard would take a for a database.
        if (at(".") && !at(".", "*")) {
            throw error("a name has at most two parts");
        }
        return new QualifiedName(since(from), first, second);
    }

    /** Reads one or more items, separated by commas. */
    public <T> List<T> list(Supplier<T> item) {
        List<T> items = new ArrayList<>();
        do {
            items.add(item.get());
        } while (accept(","));
        return List.copyOf(items);
    }

    /** Steps over a pair of parentheses and gives the tokens between them. */
    public Span skipParentheses() {
        expect("(");
        int from = position;
        position = tokens.closing(from - 1) + 1;
        return new Span(from, position - 1);
    }

    /** Reads all that is left, as the pieces between commas outside parentheses. Nothing left gives no pieces. */
    public List<Span> splitAtCommas() {
        List<Span> pieces = new ArrayList<>();
        if (atEnd()) {
            return pieces;
        }
        do {
            int from = position;
            while (!atEnd() && !at(",")) {
                position = at("(") ? tokens.closing(position) + 1 : position + 1;
            }
            if (position == from) {
                throw error("empty list item");
            }
            pieces.add(since(from));
        } while (accept(","));
        return pieces;
    }

    /** Error 1064 near the next token. */
    public SqlError error(String problem) {
        return tokens.syntaxError(problem, position);
    }
}
