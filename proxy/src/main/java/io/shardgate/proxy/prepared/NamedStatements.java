package io.shardgate.proxy.prepared;

import io.shardgate.proxy.execution.Answer;
import io.shardgate.proxy.execution.Execution;
import io.shardgate.proxy.memory.HeapShare;
import io.shardgate.proxy.memory.Reservation;
import io.shardgate.proxy.protocol.FieldType;
import io.shardgate.proxy.protocol.OkPacket;
import io.shardgate.proxy.protocol.Parameter;
import io.shardgate.proxy.state.SessionState;
import io.shardgate.proxy.state.Settings;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.lexer.Constants;
import io.shardgate.routing.lexer.Lexer;
import io.shardgate.routing.lexer.TokenKind;
import io.shardgate.routing.lexer.Tokens;
import io.shardgate.routing.route.Variables;
import io.shardgate.routing.splice.Splice;
import io.shardgate.routing.statement.SessionStatement;
import io.shardgate.routing.syntax.Span;
import io.shardgate.vschema.key.Value;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * PREPARE, EXECUTE and DEALLOCATE. The variables become parameters of the binary protocol, so that they route and
 * MySQL types them as parameters; the rows go back as text.
 */
public final class NamedStatements {
    private final Reservation memory = new Reservation(HeapShare.SESSIONS, "prepared statements");

    private final Map<String, Named> statements = new HashMap<>();

    private record Named(PreparedText text, WidenedParameters widened) {}

    public OkPacket prepare(Execution execution, SessionStatement.Prepare prepare) {
        forget(prepare.name());
        int most = execution.services().config().frontend().maxPreparedStatements();
        if (statements.size() >= most) {
            throw ErrorCode.TOO_MANY_STATEMENTS.error(most);
        }
        byte[] sql = source(execution, prepare.source());
        Tokens tokens = Lexer.lex(
                sql,
                0,
                sql.length,
                execution.session().dialect(),
                execution.tokens().memory());
        if (tokens.nextStatement() >= 0) {
            throw tokens.syntaxError("more than one statement", tokens.count());
        }

        Execution.Input input = new Execution.Input(tokens, execution.session().keyspace(), List.of());
        PreparedText text = PreparedText.of(execution.of(input, new Answer(null, null)));

        memory.add(text.bytes() + prepare.name().length());
        statements.put(prepare.name(), new Named(text, text.newWidening()));
        return Execution.DONE.withInfo("Statement prepared");
    }

    /** The run of the statement that an EXECUTE names. */
    public Execution bind(Execution execution, SessionStatement.Execute execute) {
        Named named = named(execute.name(), "EXECUTE");
        PreparedText prepared = named.text();
        if (prepared.tokens().parameterCount() != execute.variables().size()) {
            throw ErrorCode.WRONG_ARGUMENTS.error("EXECUTE");
        }
        SessionState session = execution.session();
        if (prepared.tokens().is(0, "CALL")) {
            return call(execution, prepared, execute.variables());
        }
        List<Parameter> parameters = execute.variables().stream()
                .map(name -> {
                    Parameter parameter = VariableParameters.of(name, session);
                    execution.tokens().memory().expectCopiesOf(Parameter.bytes(List.of(parameter)));
                    return parameter;
                })
                .toList();
        RowCounts.requireIntegers(prepared.tokens(), parameters);
        if (!parameters.isEmpty()) {
            execution.answer().sendBinaryRowsAsText();
        }
        Execution.Input input = new Execution.Input(
                prepared.tokensIn(session.dialect()), prepared.keyspace(), parameters.isEmpty() ? null : parameters);
        return named.widened().apply(execution.of(input, execution.answer()), parameters);
    }

    /** A procedure may assign its arguments, so it gets the variables themselves. */
    private static Execution call(Execution execution, PreparedText prepared, List<String> variables) {
        Tokens tokens = prepared.tokensIn(execution.session().dialect());
        Splice splice = new Splice(tokens.count());
        IntStream.range(0, tokens.count())
                .filter(index -> tokens.kind(index) == TokenKind.PARAMETER)
                .forEach(index -> splice.replace(
                        Span.token(index),
                        Settings.reference(Settings.userVariable(variables.get(tokens.parametersBefore(index))))));
        Execution.Input input = new Execution.Input(tokens, prepared.keyspace(), null);
        return execution.of(input, execution.answer()).derive(splice.statement(), execution.answer());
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

    private static byte[] source(Execution execution, Span source) {
        Tokens tokens = execution.tokens();
        if (tokens.kind(source.from()) == TokenKind.STRING) {
            return ((Value.Text) Constants.read(tokens, source.from(), source.to(), execution::parameter)).bytes();
        }
        Parameter variable = VariableParameters.of(Variables.userName(tokens, source.from()), execution.session());
        if (variable.value() == null || !FieldType.isStringOrBlob(variable.type())) {
            throw tokens.syntaxError("the variable holds no text", source.from());
        }
        return variable.value();
    }
}
