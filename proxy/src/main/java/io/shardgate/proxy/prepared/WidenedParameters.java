package io.shardgate.proxy.prepared;

import io.shardgate.proxy.execution.Execution;
import io.shardgate.proxy.protocol.ColumnDefinition;
import io.shardgate.proxy.protocol.FieldType;
import io.shardgate.proxy.protocol.Parameter;
import io.shardgate.routing.analysis.BoundStatement;
import io.shardgate.routing.lexer.TokenKind;
import io.shardgate.routing.lexer.Tokens;
import io.shardgate.routing.planner.Planner;
import io.shardgate.routing.splice.Splice;
import io.shardgate.routing.splice.SqlTemplate;
import io.shardgate.routing.syntax.Expr;
import io.shardgate.routing.syntax.Span;
import java.util.BitSet;
import java.util.List;

/**
 * MySQL remembers that a numeric parameter once got a DECIMAL or a DOUBLE, and computes with that type from then on. A
 * shard's connection forgets, so selected expressions get a cast that says it.
 */
final class WidenedParameters {
    private static final List<String> TYPES = List.of("", "DECIMAL(65, 30)", "DOUBLE");

    private final List<ColumnDefinition> described;
    /** For each parameter, an index into {@link #TYPES}. */
    private final int[] widest;

    WidenedParameters(List<ColumnDefinition> described) {
        this.described = described;
        this.widest = new int[described.size()];
    }

    Execution apply(Execution execution, List<Parameter> parameters) {
        BitSet narrower = new BitSet();
        for (int position = 0; position < widest.length; position++) {
            int derived = described.get(position).type();
            if (FieldType.isInteger(derived) || derived == FieldType.NEWDECIMAL) {
                int width = width(parameters.get(position));
                narrower.set(position, width < widest[position]);
                widest[position] = Math.max(width, widest[position]);
            }
        }
        if (narrower.isEmpty()) {
            return execution;
        }
        Tokens tokens = execution.tokens();
        BoundStatement statement = Planner.bind(tokens, execution.planningContext());
        Splice splice = statement.clientText();
        statement.bindings().blocks().stream()
                .flatMap(block -> block.select().items().stream())
                .flatMap(item -> item.expr().walk())
                .map(Expr::span)
                .filter(span -> span.equals(Span.token(span.from())) && tokens.kind(span.from()) == TokenKind.PARAMETER)
                .filter(span -> narrower.get(tokens.parametersBefore(span.from())))
                .forEach(span -> splice.replace(
                        span,
                        "CAST(",
                        new SqlTemplate.Slice(span),
                        "AS " + TYPES.get(widest[tokens.parametersBefore(span.from())]) + ")"));
        return execution.derive(splice.statement(), execution.answer());
    }

    private static int width(Parameter parameter) {
        return switch (parameter.type()) {
            case FieldType.DOUBLE -> 2;
            case FieldType.NEWDECIMAL -> 1;
            default -> 0;
        };
    }
}
