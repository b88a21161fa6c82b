package io.shardgate.proxy.statement.prepare;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.execution.describe.Describer;
import io.shardgate.proxy.mysql.protocol.ColumnDefinition;
import io.shardgate.proxy.mysql.protocol.Parameter;
import io.shardgate.proxy.mysql.protocol.StatementDescription;
import io.shardgate.proxy.mysql.server.ClientSession;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.planner.ddl.Ddl;
import io.shardgate.routing.planner.statement.Load;
import io.shardgate.routing.planner.statement.ObjectStatement;
import io.shardgate.routing.planner.statement.SessionStatement;
import io.shardgate.routing.planner.statement.Show;
import io.shardgate.routing.planner.statement.Statement;
import io.shardgate.routing.planner.statement.TransactionStatement;
import io.shardgate.routing.sql.lexer.Dialect;
import io.shardgate.routing.sql.lexer.Lexer;
import io.shardgate.routing.sql.lexer.Tokens;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A prepared statement's tokens and description, with the default keyspace at the time of the prepare. */
public record PreparedText(Tokens tokens, @Nullable String keyspace, StatementDescription description)
        implements ClientSession.Prepared {
    private static final long FIXED_BYTES = 800;
    private static final long BYTES_PER_TOKEN = 24;
    private static final long BYTES_PER_DEFINITION = 160;

    public static PreparedText of(StatementContext context) {
        Tokens tokens = context.tokens();
        Statement statement = context.statement();
        if (tokens.textStart() == tokens.textEnd()) {
            throw ErrorCode.EMPTY_QUERY.error();
        }
        if (!isPreparable(statement, tokens)) {
            throw ErrorCode.NOT_PREPARABLE.error();
        }
        if (statement instanceof Statement.Definition(Ddl ddl)
                && ddl.kind() == Ddl.Kind.CREATE_VIEW
                && tokens.parameterCount() > 0) {
            throw ErrorCode.PARAMETER_IN_VIEW.error();
        }
        StatementDescription description =
                statement instanceof Statement.Data ? Describer.describe(context) : Describer.undescribed(tokens);
        return new PreparedText(tokens, context.planningContext().keyspace(), description);
    }

    @Override
    public long bytes() {
        return FIXED_BYTES
                + tokens.text().length
                + BYTES_PER_TOKEN * tokens.unfoldedCount()
                + Stream.concat(description.parameters().stream(), description.columns().stream())
                        .mapToLong(column -> BYTES_PER_DEFINITION + column.name().length)
                        .sum();
    }

    /** Follows MySQL 8.4's list. When a prepare is refused, drivers fall back to sending the statement as text. */
    private static boolean isPreparable(Statement statement, Tokens tokens) {
        return switch (statement) {
            case Statement.Empty empty -> false;
            case Statement.Use use -> false;
            case Load load -> false;
            case Show.Conditions conditions -> false;
            case ObjectStatement.Program program -> false;
            case ObjectStatement.AlterDatabase alter -> false;
            case ObjectStatement.Maintenance maintenance -> maintenance.upkeep() != ObjectStatement.Upkeep.CHECK;
            case Statement.Definition(Ddl ddl) -> !(ddl.kind() == Ddl.Kind.CREATE_VIEW && tokens.is(0, "ALTER"));
            case TransactionStatement control ->
                control instanceof TransactionStatement.End || control instanceof TransactionStatement.Characteristics;
            case SessionStatement ofSession ->
                ofSession instanceof SessionStatement.Kill
                        || ofSession instanceof SessionStatement.FlushTables
                        || ofSession instanceof SessionStatement.EndAndRelease
                        || ofSession instanceof SessionStatement.PurgeGtids;
            default -> true;
        };
    }

    /** The context for one execution, with any casts needed to type the parameters as a single MySQL would. */
    public StatementContext typed(StatementContext context, List<Parameter> parameters) {
        return newWidening().apply(context, parameters);
    }

    WidenedParameters newWidening() {
        // A rewrite may have repeated or dropped parameters. The description then doesn't match the client's, so skip
        // it.
        List<ColumnDefinition> described = description.parameters();
        return new WidenedParameters(described.size() == tokens.parameterCount() ? described : List.of());
    }

    /** Shards reprepare the text under the current sql_mode and character set. Throws if its meaning may change. */
    public Tokens tokensIn(Dialect dialect) {
        if (tokens.dialect().equals(dialect)) {
            Lexer.meterAgain(tokens);
            return tokens;
        }
        String text = new String(tokens.text(), tokens.textStart(), tokens.textEnd() - tokens.textStart(), ISO_8859_1);
        if (text.chars().anyMatch(character -> character > Byte.MAX_VALUE || "\"\\|".indexOf(character) >= 0)
                || tokens.dialect().highNotPrecedence() != dialect.highNotPrecedence()) {
            throw ErrorCode.NEEDS_PREPARING.error();
        }
        return Lexer.lex(tokens.text(), tokens.textStart(), tokens.textEnd(), dialect, tokens.memory());
    }
}
