package io.shardgate.proxy.statement.set;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;

import io.shardgate.proxy.execution.AccessCheck;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.session.connections.VariableCapture;
import io.shardgate.proxy.session.state.SessionState;
import io.shardgate.proxy.session.state.Settings;
import io.shardgate.proxy.session.state.SystemVariables;
import io.shardgate.proxy.session.state.Warning;
import io.shardgate.proxy.statement.query.QueryRunner;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.planner.statement.SetVariables;
import io.shardgate.routing.sql.lexer.Constants;
import io.shardgate.routing.sql.lexer.TokenKind;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.syntax.Span;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.Shard;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** SET. A shard validates and converts the values, and the session stores the results that are read back. */
public final class SetStatement {
    private final StatementContext context;
    private final Tokens tokens;
    private final SessionState session;

    private final QueryRunner queries;
    private final KnownSettings known;

    public SetStatement(StatementContext context, QueryRunner queries, KnownSettings known) {
        this.queries = queries;
        this.known = known;
        this.context = context;
        this.tokens = context.tokens();
        this.session = context.session();
    }

    public void run(List<SetVariables.Assignment> assignments) {
        assignments.forEach(this::requirePrivilege);
        Map<SetVariables.Assignment, String> computed = compute(Lists.filter(assignments, this::needsPlanning));
        List<Runnable> held = new ArrayList<>();
        List<SqlTemplate> forwarded = new ArrayList<>();
        Set<String> keys = new LinkedHashSet<>();
        boolean clockRuns = false;
        for (SetVariables.Assignment assignment : assignments) {
            boolean user = assignment.target() == SetVariables.Target.USER_VARIABLE;
            String literal = computed.get(assignment);
            if (!user && literal != null && Settings.isNull(literal)) {
                literal = "NULL";
            }
            String value = literal != null ? literal : tokens.text(assignment.value());
            if (HeldVariables.holds(assignment)) {
                held.add(HeldVariables.assignment(assignment, value, context));
                continue;
            }
            if (!user && literal == null && value.equalsIgnoreCase("DEFAULT")) {
                literal = session.settings().defaultOf(assignment.name()).orElse(null);
            }
            if (!user) {
                refuseUnsupported(assignment.name(), value);
                clockRuns |= assignment.name().equals(Settings.TIMESTAMP) && value.matches("(?i)0|DEFAULT");
            }
            Span head = new Span(assignment.span().from(), assignment.value().from());
            forwarded.add(SqlTemplate.of(head, literal != null ? literal : assignment.value()));
            keys.addAll(
                    user
                            ? List.of(Settings.userVariable(assignment.name()))
                            : SystemVariables.linkedTo(assignment.name()));
        }
        if (!forwarded.isEmpty()) {
            apply(SqlTemplate.clause("SET", ",", forwarded), List.copyOf(keys), clockRuns);
        }
        held.forEach(Runnable::run);
    }

    private void apply(SqlTemplate sql, List<String> keys, boolean clockRuns) {
        Shard any = context.someKeyspace().shards().getFirst();
        String text = new String(context.rendering().render(sql, any).text(), ISO_8859_1);
        Settings before = session.settings();
        Optional<Settings> outcome = known.outcome(before, text);
        if (outcome.isPresent()) {
            session.setSettings(outcome.get());
            return;
        }
        forward(sql, keys, clockRuns);
        // A SET with DEFAULT isn't cached, because the global value may change.
        if (context.answer().diagnostics().count() == 0
                && !text.toUpperCase(Locale.ROOT).contains("DEFAULT")) {
            known.remember(before, text, session.settings());
        }
    }

    private void forward(SqlTemplate sql, List<String> keys, boolean clockRuns) {
        ShardConnection connection = context.borrowAny();
        OkPacket end = connection.execute(context.textRequest(sql, connection.shard()));
        try {
            context.answer().raise(connection.diagnostics(end).without(this::isAboutProxyLiteral));
            // Non-ASCII variable names in the next query must use the character set that this SET has just chosen.
            if (keys.contains(Settings.CLIENT_CHARSET)
                    && keys.stream().anyMatch(key -> !US_ASCII.newEncoder().canEncode(key))) {
                connection.changed(connection
                        .settings()
                        .with(VariableCapture.read(connection, SystemVariables.linkedTo(Settings.CLIENT_CHARSET))));
            }
            Settings changed = connection.settings().with(VariableCapture.read(connection, keys));
            changed = clockRuns ? changed.with(Settings.TIMESTAMP, "DEFAULT") : changed;
            connection.changed(changed);
            session.setSettings(changed);
        } catch (RuntimeException e) {
            // The connection's settings are now unknown, so no other client may get it.
            connection.backend().close();
            throw e;
        }
    }

    /** Whether a utf8mb3 deprecation warning comes from a literal that the proxy wrote, not from the client's text. */
    private boolean isAboutProxyLiteral(Warning warning) {
        return warning.deprecatesUtf8mb3()
                && !tokens.text(0, tokens.count()).toLowerCase(Locale.ROOT).contains("utf8");
    }

    /** Any value but a literal or a keyword may read tables or session values, so it is planned like a query. */
    private boolean needsPlanning(SetVariables.Assignment assignment) {
        Span value = assignment.value();
        boolean word = value.to() == value.from() + 1
                && (tokens.kind(value.from()) == TokenKind.WORD || tokens.isName(value.from()))
                && assignment.target() != SetVariables.Target.USER_VARIABLE;
        boolean literal =
                Constants.end(tokens, value.from()) == value.to() && tokens.kind(value.from()) != TokenKind.PARAMETER;
        return assignment.target() != SetVariables.Target.CHARACTER_SETS && !word && !literal;
    }

    /** Evaluates all the values before any is assigned, as MySQL does. */
    private Map<SetVariables.Assignment, String> compute(List<SetVariables.Assignment> assignments) {
        if (assignments.isEmpty()) {
            return Map.of();
        }
        List<String> values = ComputedValues.of(
                context, Lists.map(assignments, assignment -> SqlTemplate.of(assignment.value())), queries);
        return IntStream.range(0, assignments.size()).boxed().collect(Collectors.toMap(assignments::get, values::get));
    }

    private void requirePrivilege(SetVariables.Assignment assignment) {
        if (assignment.target() == SetVariables.Target.SESSION_VARIABLE) {
            AccessCheck.requireSettable(context, assignment.name());
        }
    }

    private static void refuseUnsupported(String name, String value) {
        if (SystemVariables.changesLogs(name)) {
            throw ErrorCode.UNSUPPORTED.error("SET " + name + ", which changes what the shards log");
        }
        if (!SystemVariables.isReplayable(name, value)) {
            throw ErrorCode.UNSUPPORTED.error("SET " + name);
        }
    }
}
