package io.shardgate.routing.planner.statement;

import io.shardgate.routing.semantics.catalog.Trigger;
import io.shardgate.routing.sql.lexer.Dialect;
import io.shardgate.routing.sql.lexer.Keywords;
import io.shardgate.routing.sql.lexer.Lexer;
import io.shardgate.routing.sql.lexer.TokenKind;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.support.Lists;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * What a trigger may do, as its text shows. Where the text is unclear, the sets include too much, never too little.
 *
 * @param text the body, with its spacing and keyword case normalized
 * @param assigned the columns of NEW that the trigger sets
 * @param mentioned the columns of NEW that it reads or sets
 * @param tables the names in positions where a table can stand
 * @param writes whether it has a statement that changes a table
 * @param calls the names of the functions that it may call, built in or not
 * @param sessionUse the first function or variable by which it reads or changes session state
 */
public record TriggerBody(
        String text,
        Set<String> assigned,
        Set<String> mentioned,
        Set<Name> tables,
        boolean writes,
        Set<Name> calls,
        boolean callsProcedure,
        Optional<String> sessionUse) {
    private static final Set<String> BEFORE_TARGET = Keywords.setOf("SET , SESSION LOCAL");

    /** {@code database} is empty if none is written. */
    public record Name(String database, String name) {
        @Override
        public String toString() {
            return database.isEmpty() ? name : database + "." + name;
        }
    }

    /** Throws if the definition can't be split into tokens. */
    public static TriggerBody of(Trigger trigger) {
        Tokens tokens = Lexer.lex(trigger.definition(), Dialect.DEFAULT.withSqlMode(trigger.sqlMode()));
        int start = IntStream.range(0, tokens.count())
                .filter(index -> tokens.is(index - 2, "EACH") && tokens.is(index - 1, "ROW"))
                .findFirst()
                .orElseThrow(() -> tokens.syntaxError("a trigger has no body", 0));
        List<Integer> body = IntStream.range(start, tokens.count()).boxed().toList();
        TablePositions positions = new TablePositions(tokens);
        List<Integer> fields =
                Lists.filter(body, index -> tokens.name(index).equalsIgnoreCase("NEW") && tokens.is(index + 1, "."));
        return new TriggerBody(
                Lists.join(
                        " ",
                        body,
                        index -> tokens.kind(index) == TokenKind.WORD
                                ? tokens.word(index)
                                : tokens.text(index, index + 1)),
                fields.stream()
                        .filter(index -> isAssigned(tokens, index, index + 3))
                        .map(index -> tokens.name(index + 2))
                        .collect(Collectors.toSet()),
                fields.stream().map(index -> tokens.name(index + 2)).collect(Collectors.toSet()),
                body.stream()
                        .filter(index -> positions.isTable(index) && tokens.isName(index) && !fields.contains(index))
                        .map(index -> nameAt(tokens, index))
                        .collect(Collectors.toSet()),
                body.stream().anyMatch(index -> startsWrite(tokens, index)),
                body.stream()
                        .filter(index -> tokens.is(index + 1, "(") && tokens.kind(index) != TokenKind.SYMBOL)
                        .map(index -> nameAt(tokens, tokens.is(index - 1, ".") ? index - 2 : index))
                        .collect(Collectors.toSet()),
                body.stream().anyMatch(index -> tokens.is(index, "CALL")),
                body.stream()
                        .filter(index -> usesSession(tokens, index))
                        .map(index -> tokens.text(index, index + 1))
                        .findFirst());
    }

    private static Name nameAt(Tokens tokens, int index) {
        return tokens.is(index + 1, ".")
                ? new Name(tokens.name(index), tokens.name(index + 2))
                : new Name("", tokens.name(index));
    }

    /** Whether the tokens are the target of a SET. Inside parentheses, {@code , x = ..} is a comparison. */
    private static boolean isAssigned(Tokens tokens, int from, int to) {
        int depth = IntStream.range(0, from)
                .map(index -> tokens.is(index, "(") ? 1 : tokens.is(index, ")") ? -1 : 0)
                .sum();
        return tokens.is(to, ":=")
                || (tokens.is(to, "=") && depth == 0 && BEFORE_TARGET.contains(tokens.word(from - 1)));
    }

    private static boolean startsWrite(Tokens tokens, int index) {
        return tokens.is(index, "DELETE")
                || (tokens.is(index, "UPDATE") && !tokens.is(index - 1, "FOR"))
                || ((tokens.is(index, "INSERT") || tokens.is(index, "REPLACE")) && !tokens.is(index + 1, "("));
    }

    private static boolean usesSession(Tokens tokens, int index) {
        boolean variable =
                tokens.kind(index) == TokenKind.USER_VARIABLE || tokens.kind(index) == TokenKind.SYSTEM_VARIABLE;
        return (variable && (isAssigned(tokens, index, index + 1) || ProgramBody.followsInto(tokens, index)))
                || PlainExpressions.needsTheProxy(tokens, index);
    }
}
