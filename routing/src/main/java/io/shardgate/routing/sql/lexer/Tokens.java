package io.shardgate.routing.sql.lexer;

import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.sql.syntax.Span;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The tokens of one statement. Any index outside them, a negative one too, is an END token without text. */
public final class Tokens {
    private final SourceText text;
    private final TokenTable unfolded;
    private final @Nullable TokenTable parameters;
    private final int nextStatement;
    private final MemoryMeter memory;
    private final TokenTable table;
    private final int first;
    private final int count;

    Tokens(SourceText text, TokenTable table, @Nullable TokenTable parameters, int nextStatement, MemoryMeter memory) {
        this.text = text;
        this.unfolded = table;
        this.parameters = parameters;
        this.nextStatement = nextStatement;
        this.memory = memory;
        this.table = table;
        this.first = 0;
        this.count = table.size();
    }

    /** A folded or unfolded view of the same statement. */
    Tokens(Tokens statement, TokenTable table, int first, int count) {
        this.text = statement.text;
        this.unfolded = statement.unfolded;
        this.parameters = statement.parameters;
        this.nextStatement = statement.nextStatement;
        this.memory = statement.memory;
        this.table = table;
        this.first = first;
        this.count = count;
    }

    /** Where the following statement starts in the bytes that were lexed, or -1. */
    public int nextStatement() {
        return nextStatement;
    }

    /** The bytes that all offsets refer to: the client's own, or a copy when they hold versioned comments. */
    public byte[] text() {
        return text.bytes;
    }

    /** The start of the statement, leading comments included. */
    public int textStart() {
        return text.from;
    }

    /** The end of the statement without its semicolon. It may end in a line comment, so append nothing here. */
    public int textEnd() {
        return text.to;
    }

    public Dialect dialect() {
        return text.dialect;
    }

    public MemoryMeter memory() {
        return memory;
    }

    public int count() {
        return count;
    }

    /** The number of tokens, counting each token inside a folded list. */
    public int unfoldedCount() {
        return unfolded.size();
    }

    public TokenKind kind(int index) {
        return has(index) ? table.kind(first + index) : TokenKind.END;
    }

    /** The byte offset of a token. For an index past the end, the offset just after the last token. */
    public int start(int index) {
        return has(index) ? table.start(first + index) : end(index);
    }

    public int end(int index) {
        if (count == 0) {
            return text.from;
        }
        return index < 0 ? table.start(first) : table.end(first + Math.min(index, count - 1));
    }

    /** Whether the token is this keyword, in any case, or this symbol. */
    public boolean is(int index, String upperCaseWordOrSymbol) {
        if (!has(index) || !text.spells(table.start(first + index), table.end(first + index), upperCaseWordOrSymbol)) {
            return false;
        }
        TokenKind kind = table.kind(first + index);
        return kind == TokenKind.WORD || kind == TokenKind.SYMBOL || kind == TokenKind.PARAMETER;
    }

    /** Whether the token is one of these keywords or symbols. */
    public boolean isAny(int index, String... words) {
        return Stream.of(words).anyMatch(word -> is(index, word));
    }

    /** The token's text in upper case. */
    public String word(int index) {
        return Keywords.upperCase(text(index, index + 1));
    }

    /** Whether the token can name a table or column: it is quoted, qualified or not reserved. */
    public boolean isName(int index) {
        return switch (kind(index)) {
            case IDENTIFIER, QUOTED_IDENTIFIER -> true;
            case WORD -> !Keywords.isReserved(text(index, index + 1));
            default -> false;
        };
    }

    /** A name or string without its quotes. A variable loses its {@code @} or {@code @@} and keeps its scope. */
    public String name(int index) {
        int start = start(index);
        int end = end(index);
        return switch (kind(index)) {
            case QUOTED_IDENTIFIER, STRING -> unquoted(start, end);
            case USER_VARIABLE ->
                end > start + 1 && Quoting.isQuote(text.at(start + 1))
                        ? unquoted(start + 1, end)
                        : text.decode(start + 1, end);
            case SYSTEM_VARIABLE -> text.decode(start + 2, end).replace("`", "");
            default -> text.decode(start, end);
        };
    }

    /** The text of the tokens from {@code from} up to but excluding {@code to}, with what stands between them. */
    public String text(int from, int to) {
        return from < to ? text.decode(start(from), end(to - 1)) : "";
    }

    public String text(Span span) {
        return text(span.from(), span.to());
    }

    /** The index of the parenthesis that closes the one at {@code opening}. */
    public int closing(int opening) {
        int depth = 0;
        for (int index = opening; index < count; index++) {
            int character = text.at(table.start(first + index));
            if (character == '(' && kind(index) == TokenKind.SYMBOL) {
                depth++;
            } else if (character == ')' && --depth == 0) {
                return index;
            }
        }
        throw syntaxError("unmatched parenthesis", opening);
    }

    public Shape shape() {
        return Shape.of(this);
    }

    /** The plain tokens inside a folded one, parentheses included, over the same text. */
    public Tokens unfold(int index) {
        int from = unfolded.countBefore(start(index));
        return new Tokens(this, unfolded, from, unfolded.countBefore(end(index)) - from);
    }

    public int parameterCount() {
        return parameters == null ? 0 : parameters.size();
    }

    /** The number of {@code ?} between the statement's start and a token, those in folded tokens too. */
    public int parametersBefore(int index) {
        return parameters == null ? 0 : parameters.countBefore(start(index));
    }

    /** Error 1064, quoting the text from a token on. */
    public SqlError syntaxError(String problem, int index) {
        return text.syntaxError(problem, start(index));
    }

    SourceText source() {
        return text;
    }

    private boolean has(int index) {
        return index >= 0 && index < count;
    }

    private String unquoted(int start, int end) {
        byte[] content = Quoting.unquote(text, start, end);
        return dialect().charset().decode(content);
    }

    /** Widens a table's span over the parentheses and ODBC braces around it, which its replacement must drop. */
    public Span withBrackets(Span source) {
        if (is(source.from() - 1, "(") && is(source.to(), ")")) {
            return withBrackets(new Span(source.from() - 1, source.to() + 1));
        }
        return is(source.from() - 1, "OJ") && is(source.to(), "}")
                ? withBrackets(new Span(source.from() - 2, source.to() + 1))
                : source;
    }
}
