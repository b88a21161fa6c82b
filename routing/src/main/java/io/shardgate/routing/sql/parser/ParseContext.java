package io.shardgate.routing.sql.parser;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.sql.lexer.Lexer;
import io.shardgate.routing.sql.lexer.TokenCursor;
import io.shardgate.routing.sql.lexer.TokenKind;
import io.shardgate.routing.sql.lexer.Tokens;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;

/** The state of one parse: the token cursor, and the parsers of the grammar's parts, which call each other. */
final class ParseContext {
    /** The memory charged for the tree, bindings and plan. A statement that needs two plans is charged twice. */
    private static final long BYTES_PER_TOKEN = 200;

    final TokenCursor cursor;
    final Tokens tokens;
    final Conditions conditions;
    final Operands operands;
    final Calls calls;
    final Tables tables;
    final Blocks blocks;
    final QueryParser queries;
    final Clauses clauses;
    private int depth;

    ParseContext(Tokens tokens, int from, int to) {
        tokens.memory().expect((to - from) * BYTES_PER_TOKEN);
        this.tokens = tokens;
        this.cursor = new TokenCursor(tokens, from, to);
        this.conditions = new Conditions(this, cursor);
        this.operands = new Operands(this, cursor);
        this.calls = new Calls(this, cursor);
        this.tables = new Tables(this, cursor);
        this.blocks = new Blocks(this, cursor);
        this.queries = new QueryParser(this, cursor);
        this.clauses = new Clauses(this, cursor);
    }

    /** Limits nesting. The lexer limits only parentheses, and CASE, for example, nests without them. */
    void descend() {
        if (depth++ > Lexer.MAX_DEPTH) {
            throw cursor.error("more than " + Lexer.MAX_DEPTH + " levels of nesting");
        }
    }

    void ascend() {
        depth--;
    }

    <T> T parenthesised(Supplier<T> content) {
        cursor.expect("(");
        T result = content.get();
        cursor.expect(")");
        return result;
    }

    <T> List<T> parenthesisedList(Supplier<T> item) {
        return parenthesised(() -> cursor.list(item));
    }

    <T> List<T> possiblyEmptyList(Supplier<T> item) {
        return cursor.accept("(", ")") ? List.of() : parenthesisedList(item);
    }

    /** The names in parentheses that may follow an alias. */
    List<String> columnNames() {
        return cursor.at("(") ? parenthesisedList(cursor::name) : List.of();
    }

    /** Steps over a keyword, and over the optimizer hints that may follow it. */
    boolean acceptHinted(String keyword) {
        boolean found = cursor.accept(keyword);
        if (found && cursor.kind() == TokenKind.HINT) {
            cursor.next();
        }
        return found;
    }

    int expect(TokenKind kind, String description) {
        if (cursor.kind() != kind) {
            throw cursor.error("expected " + description);
        }
        return cursor.next();
    }

    /** The upper-case keyword or symbol that comes next, or an empty string. */
    String peek() {
        TokenKind kind = cursor.kind();
        return kind == TokenKind.WORD || kind == TokenKind.SYMBOL ? tokens.word(cursor.position()) : "";
    }

    boolean acceptAny(Set<String> words) {
        boolean found = words.contains(peek());
        if (found) {
            cursor.next();
        }
        return found;
    }

    /** Skips to the closing parenthesis, over text that planning doesn't need, such as a type. */
    void skipToClosing() {
        while (!cursor.at(")")) {
            skipOne();
        }
    }

    void skipOne() {
        int from = cursor.position();
        cursor.moveTo(cursor.at("(") ? tokens.closing(from) + 1 : cursor.next() + 1);
        for (int index = from; index < cursor.position(); index++) {
            TokenKind kind = tokens.kind(index);
            if (tokens.isAny(index, "SELECT", "TABLE")
                    || kind == TokenKind.USER_VARIABLE
                    || kind == TokenKind.SYSTEM_VARIABLE) {
                throw ErrorCode.UNSUPPORTED.error("a variable or subquery in a window frame or type");
            }
        }
    }
}
