package io.shardgate.proxy.statement.prepare;

import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.mysql.protocol.ColumnDefinition;
import io.shardgate.proxy.mysql.protocol.FieldType;
import io.shardgate.proxy.mysql.protocol.Parameter;
import io.shardgate.routing.planner.Planner;
import io.shardgate.routing.planner.analysis.BoundStatement;
import io.shardgate.routing.sql.lexer.TokenKind;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.splice.Splice;
import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.sql.syntax.Span;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Casts parameters in the select list, so that shards type them as a single MySQL would. MySQL remembers that a
 * parameter once got a DECIMAL or DOUBLE, but a pooled connection doesn't. And when one value doesn't suit its
 * parameter, MySQL retypes all parameters from their values, which a fragment without that parameter wouldn't do.
 */
final class WidenedParameters {
    private static final List<String> TYPES = List.of("", "DECIMAL(65, 30)", "DOUBLE");

    private final List<ColumnDefinition> described;
    /** For each parameter, the widest type bound so far, as an index into {@link #TYPES}. */
    private final int[] widest;

    WidenedParameters(List<ColumnDefinition> described) {
        this.described = described;
        this.widest = new int[described.size()];
    }

    StatementContext apply(StatementContext context, List<Parameter> parameters) {
        Map<Integer, String> casts = new HashMap<>();
        boolean retyped = IntStream.range(0, widest.length)
                .anyMatch(position -> doesNotSuit(
                        parameters.get(position), described.get(position).type()));
        for (int position = 0; position < widest.length; position++) {
            int derived = described.get(position).type();
            Parameter parameter = parameters.get(position);
            if (retyped && isInteger(parameter) && (derived == FieldType.NEWDECIMAL || derived == FieldType.DOUBLE)) {
                casts.put(position, parameter.unsigned() ? "UNSIGNED" : "SIGNED");
            }
            if (FieldType.isInteger(derived) || derived == FieldType.NEWDECIMAL) {
                int width = width(parameter);
                if (width < widest[position]) {
                    casts.put(position, TYPES.get(widest[position]));
                }
                widest[position] = Math.max(width, widest[position]);
            }
        }
        if (casts.isEmpty()) {
            return context;
        }
        Tokens tokens = context.tokens();
        BoundStatement statement = Planner.bind(tokens, context.planningContext());
        Splice splice = statement.clientText();
        statement.bindings().blocks().stream()
                .flatMap(block -> block.select().items().stream())
                .flatMap(item -> item.expr().walk())
                .map(Expr::span)
                .filter(span -> span.equals(Span.token(span.from())) && tokens.kind(span.from()) == TokenKind.PARAMETER)
                .filter(span -> casts.containsKey(tokens.parametersBefore(span.from())))
                .forEach(span -> splice.replace(
                        span, "CAST(", span, "AS " + casts.get(tokens.parametersBefore(span.from())) + ")"));
        return context.derive(splice.statement(), context.answer());
    }

    private static boolean isInteger(Parameter parameter) {
        return parameter.value() != null && FieldType.isInteger(parameter.type());
    }

    private static boolean doesNotSuit(Parameter parameter, int derived) {
        if (parameter.value() == null) {
            return false;
        }
        boolean fraction = width(parameter) > 0;
        return FieldType.isStringOrBlob(derived)
                ? fraction || isInteger(parameter)
                : (FieldType.isInteger(derived) && fraction)
                        || (derived == FieldType.NEWDECIMAL && parameter.type() == FieldType.DOUBLE);
    }

    private static int width(Parameter parameter) {
        return switch (parameter.type()) {
            case FieldType.DOUBLE -> 2;
            case FieldType.NEWDECIMAL -> 1;
            default -> 0;
        };
    }
}
