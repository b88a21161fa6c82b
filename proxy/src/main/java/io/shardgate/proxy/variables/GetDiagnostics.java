package io.shardgate.proxy.variables;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.shardgate.proxy.execution.Execution;
import io.shardgate.proxy.state.SessionState;
import io.shardgate.proxy.state.Settings;
import io.shardgate.proxy.state.Warning;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.SessionItem;
import io.shardgate.routing.splice.Literals;
import io.shardgate.routing.statement.SessionStatement;
import io.shardgate.routing.syntax.Span;
import io.shardgate.vschema.key.Value;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** GET DIAGNOSTICS, from what the session has kept of its last statement. */
public final class GetDiagnostics {
    private GetDiagnostics() {}

    public static void run(Execution execution, SessionStatement.GetDiagnostics statement) {
        SessionState session = execution.session();
        Map<String, String> values = new HashMap<>();
        statement
                .items()
                .forEach((variable, item) -> values.put(
                        Settings.userVariable(variable),
                        statement.condition().isEmpty()
                                ? ofStatement(item, session)
                                : ofCondition(item, condition(execution, statement.condition()), session)));
        session.setSettings(session.settings().with(values));
        execution.answer().keepDiagnostics();
    }

    private static String ofStatement(String item, SessionState session) {
        return switch (item) {
            case "NUMBER" -> Integer.toString(session.diagnostics().warnings().size());
            case "ROW_COUNT" -> session.valueOf(SessionItem.ROW_COUNT).orElseThrow();
            default -> throw ErrorCode.UNSUPPORTED.error("GET DIAGNOSTICS of " + item);
        };
    }

    private static Warning condition(Execution execution, Span number) {
        List<Warning> warnings = execution.session().diagnostics().warnings();
        Value value = execution.arguments().value(number);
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
                        + Literals.hex(session.resultCharset()
                                .decode(message, 0, message.length)
                                .getBytes(UTF_8));
            default -> throw ErrorCode.UNSUPPORTED.error("GET DIAGNOSTICS of " + item);
        };
    }
}
