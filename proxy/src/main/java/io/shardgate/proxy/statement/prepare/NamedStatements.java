package io.shardgate.proxy.statement.prepare;

import io.shardgate.proxy.execution.ResultStream;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.mysql.protocol.FieldType;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.mysql.protocol.Parameter;
import io.shardgate.proxy.session.state.SessionState;
import io.shardgate.proxy.session.state.Settings;
import io.shardgate.proxy.support.memory.HeapShare;
import io.shardgate.proxy.support.memory.Reservation;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.route.Variables;
import io.shardgate.routing.planner.statement.SessionStatement;
import io.shardgate.routing.sql.lexer.Constants;
import io.shardgate.routing.sql.lexer.Lexer;
import io.shardgate.routing.sql.lexer.TokenKind;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.splice.Splice;
import io.shardgate.routing.sql.syntax.Span;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.key.Value;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * SQL's PREPARE, EXECUTE and DEALLOCATE. The USING variables become binary-protocol parameters, so that they can route
 * the statement and MySQL types them as parameters. The rows are converted back to text.
 */
public final class NamedStatements {
    private final Reservation memory = new Reservation(HeapShare.SESSIONS, "prepared statements");

    private final Map<String, Named> statements = new HashMap<>();

    private record Named(PreparedText text, WidenedParameters widened, RowCounts rowCounts) {}

    public OkPacket prepare(StatementContext context, SessionStatement.Prepare prepare) {
        forget(prepare.name());
        int most = context.config().frontend().maxPreparedStatements();
        if (statements.size() >= most) {
            throw ErrorCode.TOO_MANY_STATEMENTS.error(most);
        }
        byte[] sql = source(context, prepare.source());
        Tokens tokens = Lexer.lex(
                sql,
                0,
                sql.length,
                context.session().dialect(),
                context.tokens().memory());
        if (tokens.nextStatement() >= 0) {
            throw tokens.syntaxError("more than one statement", tokens.count());
        }

        StatementContext.Input input =
                new StatementContext.Input(tokens, context.session().keyspace(), List.of());
        PreparedText text = PreparedText.of(context.of(input, ResultStream.discarding()));

        memory.add(text.bytes() + prepare.name().length());
        statements.put(prepare.name(), new Named(text, text.newWidening(), RowCounts.in(tokens)));
        return StatementContext.DONE.withInfo("Statement prepared");
    }

    /** Binds an EXECUTE's variables to its prepared statement, and returns the context in which to run that. */
    public StatementContext bind(StatementContext context, SessionStatement.Execute execute) {
        Named named = named(execute.name(), "EXECUTE");
        PreparedText prepared = named.text();
        if (prepared.tokens().parameterCount() != execute.variables().size()) {
            throw ErrorCode.WRONG_ARGUMENTS.error("EXECUTE");
        }
        SessionState session = context.session();
        if (prepared.tokens().is(0, "CALL")) {
            return call(context, prepared, execute.variables());
        }
        List<Parameter> parameters = Lists.map(execute.variables(), name -> {
            Parameter parameter = VariableParameters.of(name, session);
            context.tokens().memory().expectCopiesOf(Parameter.bytes(List.of(parameter)));
            return parameter;
        });
        named.rowCounts().requireIntegers(parameters);
        if (!parameters.isEmpty()) {
            context.answer().sendBinaryRowsAsText();
        }
        StatementContext.Input input = new StatementContext.Input(
                prepared.tokensIn(session.dialect()), prepared.keyspace(), parameters.isEmpty() ? null : parameters);
        return named.widened().apply(context.of(input, context.answer()), parameters);
    }

    /** For CALL, substitutes the variables' names, because a procedure may assign to OUT arguments. */
    private static StatementContext call(StatementContext context, PreparedText prepared, List<String> variables) {
        Tokens tokens = prepared.tokensIn(context.session().dialect());
        Splice splice = new Splice(tokens.count());
        IntStream.range(0, tokens.count())
                .filter(index -> tokens.kind(index) == TokenKind.PARAMETER)
                .forEach(index -> splice.replace(
                        Span.token(index),
                        Settings.reference(Settings.userVariable(variables.get(tokens.parametersBefore(index))))));
        StatementContext.Input input = new StatementContext.Input(tokens, prepared.keyspace(), null);
        return context.of(input, context.answer()).derive(splice.statement(), context.answer());
    }

    public void deallocate(String name) {
        named(name, "DEALLOCATE PREPARE");
        forget(name);
    }

    private void forget(String name) {
        Named named = statements.remove(name);
        if (named != null) {
            memory.add(-named.text().bytes() - name.length());
        }
    }

    public void clear() {
        statements.clear();
        memory.resize(0);
    }

    private Named named(String name, String command) {
        return Optional.ofNullable(statements.get(name))
                .orElseThrow(() -> ErrorCode.UNKNOWN_STATEMENT.error(name, command));
    }

    private static byte[] source(StatementContext context, Span source) {
        Tokens tokens = context.tokens();
        if (tokens.kind(source.from()) == TokenKind.STRING) {
            return ((Value.Text) Constants.read(tokens, source.from(), source.to(), context::parameter)).bytes();
        }
        Parameter variable = VariableParameters.of(Variables.userName(tokens, source.from()), context.session());
        if (variable.value() == null || !FieldType.isStringOrBlob(variable.type())) {
            throw tokens.syntaxError("the variable holds no text", source.from());
        }
        return variable.value();
    }
}
