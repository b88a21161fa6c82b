package io.shardgate.routing.planner.exchange;

import io.shardgate.routing.planner.analysis.BoundStatement;
import io.shardgate.routing.semantics.binding.Block;
import io.shardgate.routing.sql.hints.Hint;
import io.shardgate.routing.sql.hints.HintParser;
import io.shardgate.routing.sql.lexer.TokenKind;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.splice.Splice;
import io.shardgate.routing.sql.syntax.Span;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/** The names by which hints address query blocks: BLOCKNAME, or {@code sel$1}, {@code sel$2} .. in text order. */
final class BlockNames {
    private static final String NUMBERED = "sel$";

    private BlockNames() {}

    /** The proxy's own hints in the hint comment that follows the block's SELECT. */
    static List<Hint> hintsOf(Block block, Tokens tokens) {
        int comment = block.select().span().from() + 1;
        return tokens.kind(comment) == TokenKind.HINT
                ? HintParser.parse(tokens, comment).ours()
                : List.of();
    }

    /** The blocks with this name. There are several if a CTE with that block name was inlined at each use. */
    static List<Block> find(String name, BoundStatement statement) {
        List<Block> blocks = selects(statement);
        List<Block> named = blocks.stream()
                .filter(block -> hintsOf(block, statement.tokens()).stream()
                        .anyMatch(hint ->
                                hint instanceof Hint.BlockName own && own.name().equalsIgnoreCase(name)))
                .toList();
        return !named.isEmpty()
                ? named
                : IntStream.range(0, blocks.size())
                        .filter(index -> name.equalsIgnoreCase(NUMBERED + (index + 1)))
                        .mapToObj(blocks::get)
                        .toList();
    }

    /** Adds a BLOCKNAME hint to each block, so that {@code sel$N} keeps its meaning when a rewrite reorders blocks. */
    static void keepNumbers(BoundStatement statement, Splice text) {
        Tokens tokens = statement.tokens();
        List<Block> blocks = selects(statement);
        boolean addressed = blocks.stream()
                .flatMap(block -> hintsOf(block, tokens).stream())
                .anyMatch(hint -> !(hint instanceof Hint.BlockName)
                        && hint.text().toLowerCase(Locale.ROOT).contains(NUMBERED));
        for (int index = 0; addressed && index < blocks.size(); index++) {
            int select = blocks.get(index).select().span().from();
            String opening = "/*+ blockname(" + NUMBERED + (index + 1) + ") ";
            if (tokens.kind(select + 1) == TokenKind.HINT) {
                text.replace(
                        Span.token(select + 1),
                        opening + tokens.text(select + 1, select + 2).substring("/*+".length()));
            } else {
                text.replace(Span.token(select), "SELECT " + opening + "*/");
            }
        }
    }

    private static List<Block> selects(BoundStatement statement) {
        return statement.bindings().blocks().stream()
                .filter(block -> !block.select().items().isEmpty()
                        && statement.tokens().is(block.select().span().from(), "SELECT"))
                .sorted(Comparator.comparingInt(block -> block.select().span().from()))
                .toList();
    }
}
