package io.shardgate.proxy.statement.set;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.session.state.SessionState;
import io.shardgate.proxy.session.state.Settings;
import io.shardgate.proxy.session.state.Warning;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.SessionItem;
import io.shardgate.routing.planner.statement.SessionStatement;
import io.shardgate.routing.sql.splice.Literals;
import io.shardgate.routing.sql.syntax.Span;
import io.shardgate.vschema.key.Value;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** GET DIAGNOSTICS, answered from the conditions that the session has kept for its last statement. */
public final class GetDiagnostics {
    private GetDiagnostics() {}

    public static void run(StatementContext context, SessionStatement.GetDiagnostics statement) {
        SessionState session = context.session();
        Map<String, String> values = new HashMap<>();
        Span number = statement.condition();
        statement
                .items()
                .forEach((variable, item) -> values.put(
                        Settings.userVariable(variable),
                        number.isEmpty()
                                ? ofStatement(item, session)
                                : ofCondition(item, condition(context, number), session)));
        session.setSettings(session.settings().with(values));
        context.answer().keepDiagnostics();
    }

    private static String ofStatement(String item, SessionState session) {
        return switch (item) {
            case "NUMBER" -> Integer.toString(session.diagnostics().warnings().size());
            case "ROW_COUNT" -> session.valueOf(SessionItem.ROW_COUNT).orElseThrow();
            default -> throw ErrorCode.UNSUPPORTED.error("GET DIAGNOSTICS of " + item);
        };
    }

    private static Warning condition(StatementContext context, Span number) {
        List<Warning> warnings = context.session().diagnostics().warnings();
        Value value = context.arguments().value(number);
        return IntStream.range(0, warnings.size())
                .filter(index -> value.equals(new Value.Exact(BigDecimal.valueOf(index + 1L))))
                .mapToObj(warnings::get)
                .findFirst()
                .orElseThrow(ErrorCode.INVALID_CONDITION_NUMBER::error);
    }

    private static String ofCondition(String item, Warning warning, SessionState session) {
        byte[] message = warning.message().getBytes(ISO_8859_1);
        return switch (item) {
            case "MYSQL_ERRNO" -> Integer.toString(warning.code());
            case "MESSAGE_TEXT" ->
                "_utf8mb4 "
                        + Literals.hex(session.resultCharset().decode(message).getBytes(UTF_8));
            default -> throw ErrorCode.UNSUPPORTED.error("GET DIAGNOSTICS of " + item);
        };
    }
}
