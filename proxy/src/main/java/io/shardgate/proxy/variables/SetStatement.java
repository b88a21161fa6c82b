package io.shardgate.proxy.variables;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;

import io.shardgate.proxy.execution.Admission;
import io.shardgate.proxy.execution.Execution;
import io.shardgate.proxy.locks.Queries;
import io.shardgate.proxy.protocol.OkPacket;
import io.shardgate.proxy.shard.Lease;
import io.shardgate.proxy.shard.VariableCapture;
import io.shardgate.proxy.state.SessionState;
import io.shardgate.proxy.state.Settings;
import io.shardgate.proxy.state.SystemVariables;
import io.shardgate.proxy.state.Warning;
import io.shardgate.proxy.transaction.Transactions;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.lexer.Constants;
import io.shardgate.routing.lexer.TokenKind;
import io.shardgate.routing.lexer.Tokens;
import io.shardgate.routing.splice.SqlTemplate;
import io.shardgate.routing.statement.SetVariables;
import io.shardgate.routing.syntax.Span;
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

/** SET. MySQL checks and converts the values on some connection, and the session keeps what they became. */
public final class SetStatement {
    private final Execution execution;
    private final Tokens tokens;
    private final SessionState session;

    private final Queries queries;
    private final KnownSettings known;

    private SetStatement(Execution execution, Queries queries, KnownSettings known) {
        this.queries = queries;
        this.known = known;
        this.execution = execution;
        this.tokens = execution.tokens();
        this.session = execution.session();
    }

    public static OkPacket run(Execution execution, SetVariables statement, Queries queries, KnownSettings known) {
        new SetStatement(execution, queries, known).run(statement.assignments());
        return Execution.DONE;
    }

    private void run(List<SetVariables.Assignment> assignments) {
        assignments.forEach(this::requirePrivilege);
        Map<SetVariables.Assignment, String> computed =
                compute(assignments.stream().filter(this::needsPlanning).toList());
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
            String value = literal != null
                    ? literal
                    : tokens.text(assignment.value().from(), assignment.value().to());
            if (HeldVariables.holds(assignment)) {
                held.add(HeldVariables.assignment(assignment, value, execution));
                continue;
            }
            if (!user && literal == null && value.equalsIgnoreCase("DEFAULT")) {
                literal = session.settings().defaultOf(assignment.name()).orElse(null);
            }
            if (!user) {
                refuseUnsupported(assignment.name(), value);
                clockRuns |= assignment.name().equals(Settings.TIMESTAMP) && value.matches("(?i)0|DEFAULT");
            }
            SqlTemplate.Slice head = new SqlTemplate.Slice(
                    new Span(assignment.span().from(), assignment.value().from()));
            forwarded.add(SqlTemplate.of(head, literal != null ? literal : new SqlTemplate.Slice(assignment.value())));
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
        Shard any = execution.someKeyspace().shards().getFirst();
        String text = new String(execution.rendering().render(sql, any).text(), ISO_8859_1);
        Settings before = session.settings();
        Optional<Settings> outcome = known.outcome(before, text);
        if (outcome.isPresent()) {
            session.setSettings(outcome.get());
            return;
        }
        forward(sql, keys, clockRuns);
        // DEFAULT stands for a global value, which may change.
        if (execution.answer().diagnostics().count() == 0
                && !text.toUpperCase(Locale.ROOT).contains("DEFAULT")) {
            known.remember(before, text, session.settings());
        }
    }

    private void forward(SqlTemplate sql, List<String> keys, boolean clockRuns) {
        Transactions transactions = execution.transactions();
        Lease lease = transactions.borrow(transactions.anyShard(execution.someKeyspace()));
        lease.send(execution.textRequest(sql, lease.shard()));
        OkPacket end = lease.read().drain();
        try {
            execution.answer().raise(lease.diagnostics(end).without(this::isAboutOurSpelling));
            // The names in the next query must be spelled in the character set that SET has just chosen.
            if (keys.contains(Settings.CLIENT_CHARSET)
                    && keys.stream().anyMatch(key -> !US_ASCII.newEncoder().canEncode(key))) {
                lease.changed(lease.settings()
                        .with(VariableCapture.read(lease, SystemVariables.linkedTo(Settings.CLIENT_CHARSET))));
            }
            Settings changed = lease.settings().with(VariableCapture.read(lease, keys));
            changed = clockRuns ? changed.with(Settings.TIMESTAMP, "DEFAULT") : changed;
            lease.changed(changed);
            session.setSettings(changed);
        } catch (RuntimeException e) {
            // No other client may get a connection whose settings we don't know.
            lease.connection().close();
            throw e;
        }
    }

    /** A computed value names its character set, which MySQL objects to if it is utf8mb3. */
    private boolean isAboutOurSpelling(Warning warning) {
        return warning.deprecatesUtf8mb3()
                && !tokens.text(0, tokens.count()).toLowerCase(Locale.ROOT).contains("utf8");
    }

    /** Anything but a literal or a word may read tables or the session's own values, so it runs as a query would. */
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
                execution,
                assignments.stream()
                        .map(assignment -> SqlTemplate.of(new SqlTemplate.Slice(assignment.value())))
                        .toList(),
                queries);
        return IntStream.range(0, assignments.size()).boxed().collect(Collectors.toMap(assignments::get, values::get));
    }

    private void requirePrivilege(SetVariables.Assignment assignment) {
        if (assignment.target() == SetVariables.Target.SESSION_VARIABLE) {
            Admission.requireSettable(execution, assignment.name());
        }
    }

    private static void refuseUnsupported(String name, String value) {
        if (SystemVariables.changesLogs(name)) {
            throw ErrorCode.UNSUPPORTED.error("SET " + name + ", which changes what the shards log");
        }
        if (!SystemVariables.canFollow(name, value)) {
            throw ErrorCode.UNSUPPORTED.error("SET " + name);
        }
    }
}
