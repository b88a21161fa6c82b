package io.shardgate.proxy.prepared;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.shardgate.proxy.describing.Describer;
import io.shardgate.proxy.execution.Execution;
import io.shardgate.proxy.frontend.ClientSession;
import io.shardgate.proxy.protocol.StatementDescription;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.lexer.Dialect;
import io.shardgate.routing.lexer.Lexer;
import io.shardgate.routing.lexer.Tokens;
import io.shardgate.routing.statement.SessionStatement;
import io.shardgate.routing.statement.Statement;
import io.shardgate.routing.statement.StatementReader;
import org.jspecify.annotations.Nullable;

/** A statement as it was prepared, in the keyspace that it was prepared in. */
public record PreparedText(Tokens tokens, @Nullable String keyspace, StatementDescription description)
        implements ClientSession.Prepared {

    public static PreparedText of(Execution execution) {
        Tokens tokens = execution.tokens();
        Statement statement = StatementReader.read(tokens);
        if (statement instanceof SessionStatement.Prepare
                || statement instanceof SessionStatement.Execute
                || statement instanceof SessionStatement.Deallocate) {
            throw ErrorCode.NOT_PREPARABLE.error();
        }
        StatementDescription description =
                statement instanceof Statement.Data ? Describer.describe(execution) : Describer.undescribed(tokens);
        return new PreparedText(tokens, execution.planningContext().keyspace(), description);
    }

    /** Shards prepare the text afresh, under today's settings, so it must still mean what it meant. */
    public Tokens tokensIn(Dialect dialect) {
        if (tokens.dialect().equals(dialect)) {
            return tokens;
        }
        String text = new String(tokens.text(), tokens.textStart(), tokens.textEnd() - tokens.textStart(), ISO_8859_1);
        if (text.chars().anyMatch(character -> character > Byte.MAX_VALUE || "\"\\|".indexOf(character) >= 0)
                || tokens.dialect().highNotPrecedence() != dialect.highNotPrecedence()) {
            throw ErrorCode.NEEDS_PREPARING.error();
        }
        return Lexer.lex(tokens.text(), tokens.textStart(), tokens.textEnd(), dialect);
    }
}
