package io.shardgate.routing.sql.lexer;

/** Splits a client's bytes into statements and tokens. */
public final class Lexer {
    /** The deepest nesting that is accepted, of parentheses and of expressions such as CASE. */
    public static final int MAX_DEPTH = 200;

    /** The memory charged for a token: its entry in the table, and routing it as a value of a list or row. */
    private static final long BYTES_PER_TOKEN = 80;

    private static final int TOKENS_METERED_AT_ONCE = 512;

    private Lexer() {}

    /** Lexes the first statement in the range. The tokens share the array, which must not change while in use. */
    public static Tokens lex(byte[] bytes, int from, int to, Dialect dialect) {
        return lex(bytes, from, to, dialect, MemoryMeter.NONE);
    }

    /** As above, and charges {@code memory} for the tokens, and later for the parse tree and the plan. */
    public static Tokens lex(byte[] bytes, int from, int to, Dialect dialect, MemoryMeter memory) {
        return Folding.fold(statement(trim(bytes, from, to, dialect), -1, memory));
    }

    /** Charges the memory of lexing again, when the same tokens are executed once more. */
    public static void meterAgain(Tokens tokens) {
        tokens.memory().expect(tokens.unfoldedCount() * BYTES_PER_TOKEN);
        tokens.memory().expectCopiesOf(tokens.textEnd() - tokens.textStart());
    }

    public static Tokens lex(String sql, Dialect dialect) {
        byte[] bytes = dialect.charset().encode(sql);
        return lex(bytes, 0, bytes.length, dialect);
    }

    /** MySQL drops blanks at both ends, and semicolons at the end, before it reads anything. */
    private static SourceText trim(byte[] bytes, int from, int to, Dialect dialect) {
        int start = from;
        int end = to;
        while (start < end && dialect.charset().isSpace(bytes[start] & 0xff)) {
            start++;
        }
        while (end > start && (bytes[end - 1] == ';' || dialect.charset().isSpace(bytes[end - 1] & 0xff))) {
            end--;
        }
        return new SourceText(bytes, start, end, dialect);
    }

    private static Tokens statement(SourceText text, int knownNext, MemoryMeter memory) {
        Scanner scanner = new Scanner(text);
        TokenTable table = new TokenTable();
        TokenTable parameters = null;
        int depth = 0;
        for (TokenKind kind = scanner.next(); kind != TokenKind.END; kind = scanner.next()) {
            table.add(kind, scanner.start(), scanner.end());
            if (table.size() % TOKENS_METERED_AT_ONCE == 0) {
                memory.expect(TOKENS_METERED_AT_ONCE * BYTES_PER_TOKEN);
            }
            int first = text.at(scanner.start());
            if (kind == TokenKind.PARAMETER) {
                parameters = parameters == null ? new TokenTable() : parameters;
                parameters.add(kind, scanner.start(), scanner.end());
            } else if (first == '(' && ++depth > MAX_DEPTH) {
                throw text.syntaxError("more than " + MAX_DEPTH + " levels of nesting", scanner.start());
            } else if (first == ')' && --depth < 0) {
                throw text.syntaxError("unmatched parenthesis", scanner.start());
            }
        }
        int end = scanner.start();
        memory.expectCopiesOf(end - text.from);
        int next = text.at(end) == ';' ? text.skipSpaces(end + 1) : knownNext;
        if (next >= 0 && table.size() == 0) {
            throw text.syntaxError("empty statement", end);
        }
        SourceText statement = new SourceText(text.bytes, text.from, end, text.dialect);
        return scanner.dropped().isEmpty()
                ? new Tokens(statement, table, parameters, next, memory)
                : statement(VersionedComments.resolve(statement, scanner.dropped(), table), next, memory);
    }
}
