package io.shardgate.proxy.statement.prepare;

import io.shardgate.proxy.mysql.protocol.FieldType;
import io.shardgate.proxy.mysql.protocol.Parameter;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.sql.lexer.TokenKind;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.support.Lists;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * The parameters that are row counts, by their numbers. EXECUTE, unlike the binary protocol, requires integers for them.
 *
 * @param ofLimits as in {@code LIMIT ?}
 * @param all those and the ones of window functions and frames
 */
record RowCounts(List<Integer> ofLimits, List<Integer> all) {
    private static final Set<String> COUNT_SECOND = Set.of("LAG", "LEAD", "NTH_VALUE");

    static RowCounts in(Tokens tokens) {
        List<Integer> counts = IntStream.range(0, tokens.count())
                .filter(index -> tokens.kind(index) == TokenKind.PARAMETER)
                .filter(index -> isOfLimit(tokens, index) || isOfWindow(tokens, index))
                .boxed()
                .toList();
        List<Integer> limits = Lists.filter(counts, index -> isOfLimit(tokens, index));
        return new RowCounts(Lists.map(limits, tokens::parametersBefore), Lists.map(counts, tokens::parametersBefore));
    }

    void requireIntegers(List<Parameter> parameters) {
        for (int number : all) {
            Parameter parameter = parameters.get(number);
            if (parameter.value() != null && !FieldType.isInteger(parameter.type())) {
                throw ErrorCode.WRONG_ARGUMENTS.error("EXECUTE");
            }
            if (ofLimits.contains(number) && isNegative(parameter)) {
                throw ErrorCode.NEGATIVE_ROW_COUNT.error();
            }
        }
    }

    /** The sign is in the last byte, as the protocol's integers are little-endian. */
    private static boolean isNegative(Parameter parameter) {
        byte[] value = parameter.value();
        return value != null && !parameter.unsigned() && value[value.length - 1] < 0;
    }

    private static boolean isOfLimit(Tokens tokens, int index) {
        return tokens.is(index - 1, "LIMIT")
                || (tokens.is(index - 3, "LIMIT") && (tokens.is(index - 1, ",") || tokens.is(index - 1, "OFFSET")));
    }

    private static boolean isOfWindow(Tokens tokens, int index) {
        boolean bound = tokens.is(index + 1, "PRECEDING") || tokens.is(index + 1, "FOLLOWING");
        int commas = 0;
        int depth = 0;
        for (int before = index - 1; before > 0 && commas < 2; before--) {
            if (depth == 0 && tokens.is(before, "(")) {
                return commas == 0 ? tokens.is(before - 1, "NTILE") : COUNT_SECOND.contains(tokens.word(before - 1));
            }
            if (depth == 0 && bound && tokens.is(before, "ROWS")) {
                return true;
            }
            depth += tokens.is(before, ")") ? 1 : tokens.is(before, "(") ? -1 : 0;
            commas += depth == 0 && tokens.is(before, ",") ? 1 : 0;
        }
        return false;
    }
}
