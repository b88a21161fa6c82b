package io.shardgate.proxy.session;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.shardgate.proxy.execution.Answer;
import io.shardgate.proxy.execution.Execution;
import io.shardgate.proxy.execution.Planning;
import io.shardgate.proxy.execution.Services;
import io.shardgate.proxy.frontend.ClientInfo;
import io.shardgate.proxy.frontend.ClientSession;
import io.shardgate.proxy.frontend.InlineCommand;
import io.shardgate.proxy.frontend.ResultSink;
import io.shardgate.proxy.lookup.LookupScan;
import io.shardgate.proxy.protocol.Capability;
import io.shardgate.proxy.protocol.ColumnDefinition;
import io.shardgate.proxy.protocol.ErrPacket;
import io.shardgate.proxy.protocol.OkPacket;
import io.shardgate.proxy.protocol.Parameter;
import io.shardgate.proxy.protocol.ServerStatus;
import io.shardgate.proxy.protocol.StatementDescription;
import io.shardgate.proxy.state.Diagnostics;
import io.shardgate.proxy.state.SessionState;
import io.shardgate.proxy.state.Warning;
import io.shardgate.proxy.transaction.Transactions;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.lexer.Lexer;
import io.shardgate.routing.lexer.MysqlCharset;
import io.shardgate.routing.lexer.Tokens;
import io.shardgate.routing.splice.SqlTemplate;
import io.shardgate.routing.statement.Statement;
import io.shardgate.routing.statement.StatementReader;
import java.util.List;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** One client's commands. */
public final class Session implements ClientSession {
    private final Services services;
    private final SessionState state;
    private final Transactions transactions;
    private boolean multiStatements;

    private record PreparedStatement(
            Tokens tokens, @Nullable String keyspace, StatementDescription description) implements Prepared {}

    public Session(Services services, ClientInfo client) {
        this.services = services;
        this.state = new SessionState(
                client, services.control().facts(), services.exchange().joins());
        this.transactions = new Transactions(services.coordinator(), state);
        this.multiStatements = client.has(Capability.MULTI_STATEMENTS);
    }

    /** Gives the session over to filling or verifying a lookup vindex, named {@code keyspace.vindex}. */
    public LookupScan lookupScan(String vindex) {
        return new LookupScan(services.control(), services.ids(), transactions, state, vindex);
    }

    @Override
    public void useDatabase(String name) {
        Statements.use(name, services, state);
    }

    @Override
    public boolean tryQueryInline(byte[] bytes, int from, int to, ResultSink sink, InlineCommand command) {
        if (to - from > InlineRelay.LONGEST_STATEMENT) {
            return false;
        }
        Tokens tokens;
        try {
            tokens = Lexer.lex(bytes, from, to, state.dialect());
        } catch (SqlError leftToTheBlockingPath) {
            return false;
        }
        return tokens.nextStatement() < 0
                && tokens.parameterCount() == 0
                && InlineRelay.tryRun(this, execution(tokens, state.keyspace(), null, sink), sink, command);
    }

    @Override
    public boolean tryExecuteInline(
            Prepared statement, List<Parameter> parameters, ResultSink sink, InlineCommand command) {
        PreparedStatement prepared = (PreparedStatement) statement;
        Tokens tokens = prepared.tokens();
        return tokens.textEnd() - tokens.textStart() <= InlineRelay.LONGEST_STATEMENT
                && tokens.dialect().equals(state.dialect())
                && InlineRelay.tryRun(this, execution(tokens, prepared.keyspace(), parameters, sink), sink, command);
    }

    @Override
    public void query(byte[] bytes, int from, int to, ResultSink sink) {
        int position = from;
        while (position >= 0) {
            int start = position;
            Tokens tokens = guarded(() -> lex(bytes, start, to, multiStatements, false));
            position = tokens.nextStatement();
            Execution execution = execution(tokens, state.keyspace(), null, sink);
            complete(execution, position >= 0, () -> Statements.run(execution));
        }
    }

    @Override
    public Prepared prepare(byte[] sql) {
        return guarded(() -> {
            Tokens tokens = lex(sql, 0, sql.length, false, true);
            StatementDescription description = StatementReader.read(tokens) instanceof Statement.Data
                    ? Planning.describe(execution(tokens, state.keyspace(), List.of(), null))
                    : Planning.undescribed(tokens);
            transactions.statementEnded();
            return new PreparedStatement(tokens, state.keyspace(), description);
        });
    }

    @Override
    public void execute(Prepared statement, List<Parameter> parameters, ResultSink sink) {
        PreparedStatement prepared = (PreparedStatement) statement;
        Tokens tokens = guarded(() -> inCurrentDialect(prepared.tokens()));
        Execution execution = execution(tokens, prepared.keyspace(), parameters, sink);
        complete(execution, false, () -> Statements.run(execution));
    }

    /** Shards prepare the text afresh, under today's settings, so it must still mean what it meant. */
    private Tokens inCurrentDialect(Tokens tokens) {
        if (tokens.dialect().equals(state.dialect())) {
            return tokens;
        }
        String text = new String(tokens.text(), tokens.textStart(), tokens.textEnd() - tokens.textStart(), ISO_8859_1);
        if (text.chars().anyMatch(character -> character > Byte.MAX_VALUE || "\"\\|".indexOf(character) >= 0)
                || tokens.dialect().highNotPrecedence() != state.dialect().highNotPrecedence()) {
            throw ErrorCode.NEEDS_PREPARING.error();
        }
        return Lexer.lex(tokens.text(), tokens.textStart(), tokens.textEnd(), state.dialect());
    }

    @Override
    public List<ColumnDefinition> fieldList(String table, String pattern) {
        Prepared query = prepare(state.dialect().charset().encode("SELECT * FROM " + SqlTemplate.quote(table)));
        Pattern wanted = Pattern.compile(
                Pattern.quote(pattern.isEmpty() ? "%" : pattern)
                        .replace("%", "\\E.*\\Q")
                        .replace("_", "\\E.\\Q"),
                Pattern.CASE_INSENSITIVE);
        return query.description().columns().stream()
                .filter(column -> wanted.matcher(state.resultCharset().decode(column.name(), 0, column.name().length))
                        .matches())
                .toList();
    }

    /** Runs what is left of a statement and sends its last packet. */
    void complete(Execution execution, boolean moreResults, Supplier<OkPacket> rest) {
        OkPacket end = guarded(rest);
        transactions.statementEnded();
        execution.answer().finish(end, statusFlags() | (moreResults ? ServerStatus.MORE_RESULTS : 0), state);
    }

    /** Ends a statement that failed on the event loop, where its cleanup can't run. */
    void failInline(Execution execution, InlineCommand command, SqlError error) {
        command.continueBlocking(() -> complete(execution, false, () -> {
            throw error;
        }));
    }

    private <T> T guarded(Supplier<T> step) {
        try {
            return step.get();
        } catch (RuntimeException failure) {
            RuntimeException e = transactions.statementFailed(failure);
            if (e instanceof SqlError error) {
                String message =
                        new String(ErrPacket.of(error, state.resultCharset()).message(), ISO_8859_1);
                state.statementEnded(Diagnostics.of(List.of(new Warning(Warning.ERROR, error.code(), message))), -1);
            }
            throw e;
        }
    }

    private Tokens lex(byte[] bytes, int from, int to, boolean mayContinue, boolean mayHaveParameters) {
        Tokens tokens = Lexer.lex(bytes, from, to, state.dialect());
        if (tokens.nextStatement() >= 0 && !mayContinue) {
            throw tokens.syntaxError("more than one statement", tokens.count());
        }
        if (tokens.parameterCount() > 0 && !mayHaveParameters) {
            throw tokens.syntaxError("? outside a prepared statement", 0);
        }
        return tokens;
    }

    private Execution execution(
            Tokens tokens, @Nullable String keyspace, @Nullable List<Parameter> parameters, @Nullable ResultSink sink) {
        Execution.Input input = new Execution.Input(tokens, keyspace, parameters);
        return new Execution(services, state, transactions, input, new Answer(sink, null));
    }

    @Override
    public int statusFlags() {
        return transactions.statusFlags()
                | (state.dialect().noBackslashEscapes() ? ServerStatus.NO_BACKSLASH_ESCAPES : 0);
    }

    @Override
    public MysqlCharset clientCharset() {
        return state.dialect().charset();
    }

    @Override
    public MysqlCharset resultCharset() {
        return state.resultCharset();
    }

    @Override
    public void setMultiStatements(boolean enabled) {
        multiStatements = enabled;
    }

    @Override
    public void reset() {
        transactions.reset();
        state.reset();
    }

    @Override
    public void clientVanished() {
        transactions.abort();
    }

    @Override
    public void close() {
        transactions.close();
    }
}
