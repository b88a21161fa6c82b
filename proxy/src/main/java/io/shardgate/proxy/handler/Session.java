package io.shardgate.proxy.handler;

import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.config.Rights;
import io.shardgate.proxy.execution.Attempts;
import io.shardgate.proxy.execution.ResultStream;
import io.shardgate.proxy.execution.Services;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.mysql.client.ShardUnavailable;
import io.shardgate.proxy.mysql.protocol.Capability;
import io.shardgate.proxy.mysql.protocol.ColumnDefinition;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.mysql.protocol.Parameter;
import io.shardgate.proxy.mysql.protocol.ServerStatus;
import io.shardgate.proxy.mysql.server.ClientInfo;
import io.shardgate.proxy.mysql.server.ClientSession;
import io.shardgate.proxy.mysql.server.InlineCommand;
import io.shardgate.proxy.mysql.server.ResultSink;
import io.shardgate.proxy.session.connections.ShardPools;
import io.shardgate.proxy.session.state.Activity;
import io.shardgate.proxy.session.state.Clients;
import io.shardgate.proxy.session.state.Diagnostics;
import io.shardgate.proxy.session.state.SessionState;
import io.shardgate.proxy.session.state.Warning;
import io.shardgate.proxy.statement.locks.TableGate;
import io.shardgate.proxy.statement.locks.TableLocks;
import io.shardgate.proxy.statement.prepare.PreparedText;
import io.shardgate.proxy.statement.set.KnownSettings;
import io.shardgate.proxy.support.memory.StatementMemory;
import io.shardgate.proxy.support.metrics.Monitor;
import io.shardgate.proxy.support.metrics.StatementListener;
import io.shardgate.proxy.transaction.Restart;
import io.shardgate.proxy.transaction.TransactionManager;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.sql.lexer.Lexer;
import io.shardgate.routing.sql.lexer.MysqlCharset;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.splice.SqlTemplate;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Runs one client's commands. One thread at a time owns a session: its event loop, or a virtual thread. */
public final class Session implements ClientSession {
    private final SessionServices services;
    private final Clients clients;
    private final SessionState state;
    private final TransactionManager transactions;
    private final Activity activity;
    private final TableLocks tableLocks;
    private final StatementDispatcher statements;
    private final StatementMemory memory = new StatementMemory();
    private boolean multiStatements;
    private volatile @Nullable MergedRead awaited;

    Session(
            Supplier<Services> source,
            Function<Config, Rights> rights,
            TableGate gate,
            KnownSettings knownSettings,
            ClientInfo client) {
        Services first = source.get();
        this.clients = first.clients();
        this.state = new SessionState(
                client, first.control().facts(), first.config().exchange().joins());
        this.transactions = new TransactionManager(first.transactionServices(), state);
        this.services = new SessionServices(source, first, rights, state, transactions);
        this.activity = new Activity(state, this::interrupt);
        this.tableLocks = new TableLocks(gate, activity);
        this.statements = new StatementDispatcher(services, transactions, activity, tableLocks, knownSettings);
        this.multiStatements = client.has(Capability.MULTI_STATEMENTS);
        clients.add(activity);
    }

    @Override
    public void useDatabase(String name) {
        services.forNextStatement();
        statements.use(name);
    }

    @Override
    public boolean tryQueryInline(byte[] bytes, int from, int to, ResultSink sink, InlineCommand command) {
        if (!InlinePath.takes(to - from) || services.isRejoining()) {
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
                && InlinePath.tryRun(this, context(tokens, state.keyspace(), null, sink), command);
    }

    @Override
    public boolean tryExecuteInline(
            Prepared statement, List<Parameter> parameters, ResultSink sink, InlineCommand command) {
        PreparedText prepared = (PreparedText) statement;
        Tokens tokens = prepared.tokens();
        return InlinePath.takes(tokens.textEnd() - tokens.textStart() + Parameter.bytes(parameters))
                && tokens.dialect().equals(state.dialect())
                && !services.isRejoining()
                && InlinePath.tryRun(this, context(tokens, prepared.keyspace(), parameters, sink), command);
    }

    @Override
    public void query(byte[] bytes, int from, int to, ResultSink sink) {
        int position = from;
        while (position >= 0) {
            int start = position;
            services.awaitRejoin();
            Tokens tokens = guarded(() -> lex(bytes, start, to, multiStatements, false));
            position = tokens.nextStatement();
            StatementContext context = context(tokens, state.keyspace(), null, sink);
            complete(context, position >= 0, () -> statements.run(context));
        }
    }

    @Override
    public Prepared prepare(byte[] sql) {
        services.awaitRejoin();
        return guarded(() -> {
            Tokens tokens = lex(sql, 0, sql.length, false, true);
            PreparedText prepared = PreparedText.of(context(tokens, state.keyspace(), List.of(), null));
            statementEnded();
            return prepared;
        });
    }

    @Override
    public void execute(Prepared statement, List<Parameter> parameters, ResultSink sink) {
        PreparedText prepared = (PreparedText) statement;
        services.awaitRejoin();
        long parameterBytes = Parameter.bytes(parameters);
        Tokens tokens = guarded(() -> memory.admit(prepared.tokens().text().length + parameterBytes, () -> {
            memory.expectCopiesOf(parameterBytes);
            return prepared.tokensIn(state.dialect());
        }));
        StatementContext context = context(tokens, prepared.keyspace(), parameters, sink);
        complete(context, false, () -> statements.run(prepared.typed(context, parameters)));
    }

    void awaiting(@Nullable MergedRead read) {
        awaited = read;
    }

    private void interrupt() {
        Optional.ofNullable(awaited).ifPresent(MergedRead::interrupt);
        transactions.interrupt();
    }

    ShardPools pools() {
        return services.current().shards();
    }

    StatementDispatcher statements() {
        return statements;
    }

    private void statementEnded() {
        transactions.statementEnded();
        goIdle();
    }

    private void goIdle() {
        if (activity.isSlow()) {
            clients.answeredSlowly(activity);
        }
        if ((transactions.statusFlags() & ServerStatus.IN_TRANSACTION) == 0) {
            tableLocks.endUses();
            activity.becameIdle();
        }
        activity.ended();
        memory.statementEnded();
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
                .filter(column -> wanted.matcher(state.resultCharset().decode(column.name()))
                        .matches())
                .toList();
    }

    /** Runs what is left of a statement and sends its last packet. */
    void complete(StatementContext context, boolean moreResults, Supplier<OkPacket> rest) {
        clients.asked(activity);
        OkPacket end;
        try {
            end = guarded(
                    () -> Attempts.run(context, Restart.Scope.STATEMENT, restarts -> attempt(context, rest, restarts)));
        } catch (RuntimeException e) {
            context.listener().ended(context.answer().rowCount(), e instanceof SqlError error ? error.code() : -1);
            throw e;
        }
        if (state.targetShard() != null && end.affectedRows() > 0) {
            // Rows written straight to a shard have bypassed the id counters.
            context.ids().recheckShards();
        }
        statementEnded();
        context.answer().finish(end, statusFlags() | (moreResults ? ServerStatus.MORE_RESULTS : 0), state);
    }

    /** Picks another shard for a statement that any shard can answer, such as a driver's queries at login. */
    private OkPacket attempt(StatementContext context, Supplier<OkPacket> rest, int restarts) {
        try {
            return restarts == 0 ? rest.get() : statements.run(context);
        } catch (ShardUnavailable failure) {
            throw context.statement().isRepeatable() && transactions.statement().tryAnotherShard(failure)
                    ? new Restart(Restart.Reason.SHARD_UNAVAILABLE, failure)
                    : failure;
        }
    }

    /** Ends a statement that failed on the event loop. Cleaning up may block, so a virtual thread does it. */
    void failInline(StatementContext context, InlineCommand command, RuntimeException error) {
        command.continueBlocking(() -> complete(context, false, () -> {
            throw error;
        }));
    }

    private <T> T guarded(Supplier<T> step) {
        try {
            return step.get();
        } catch (RuntimeException | StackOverflowError failure) {
            RuntimeException e = transactions.statementFailed(
                    failure instanceof RuntimeException thrown ? thrown : ErrorCode.TOO_INTRICATE.error());
            goIdle();
            if (e instanceof SqlError error) {
                state.statementEnded(
                        Diagnostics.of(List.of(Warning.of(Warning.ERROR, error, state.resultCharset()))), -1);
            }
            throw e;
        }
    }

    private Tokens lex(byte[] bytes, int from, int to, boolean mayContinue, boolean mayHaveParameters) {
        Tokens tokens = memory.admit(to - from, () -> Lexer.lex(bytes, from, to, state.dialect(), memory));
        if (tokens.nextStatement() >= 0 && !mayContinue) {
            throw tokens.syntaxError("more than one statement", tokens.count());
        }
        if (tokens.parameterCount() > 0 && !mayHaveParameters) {
            throw tokens.syntaxError("? outside a prepared statement", 0);
        }
        return tokens;
    }

    private StatementContext context(
            Tokens tokens, @Nullable String keyspace, @Nullable List<Parameter> parameters, @Nullable ResultSink sink) {
        activity.started(tokens);
        StatementContext.Input input = new StatementContext.Input(tokens, keyspace, parameters);
        Services own = services.forNextStatement();
        Monitor monitor = own.monitor();
        ResultStream answer = new ResultStream(
                sink,
                monitor == null
                        ? StatementListener.NONE
                        : monitor.start(tokens, keyspace, state.client().user()));
        return new StatementContext(own, services.access(), state, transactions, input, answer);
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
        statements.reset();
        state.reset();
        activity.becameIdle();
    }

    @Override
    public String statistics() {
        return clients.statistics();
    }

    @Override
    public long idleLimitSeconds() {
        return state.waitTimeout();
    }

    @Override
    public void clientVanished() {
        activity.abandon();
        Optional.ofNullable(awaited).ifPresent(MergedRead::interrupt);
        transactions.abort();
    }

    @Override
    public void close() {
        clients.remove(activity);
        memory.close();
        statements.close();
        state.close();
        try {
            transactions.close();
        } finally {
            tableLocks.close();
        }
    }
}
