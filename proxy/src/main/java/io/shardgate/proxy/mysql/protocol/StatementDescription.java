package io.shardgate.proxy.mysql.protocol;

import java.util.Collections;
import java.util.List;

/** The reply to COM_STMT_PREPARE. */
public record StatementDescription(List<ColumnDefinition> parameters, List<ColumnDefinition> columns, int warnings) {
    /** A parameter of which nothing is known. */
    public static final ColumnDefinition ANY_PARAMETER = ColumnDefinition.computed(
            new byte[] {'?'}, ColumnDefinition.BINARY_COLLATION, 0, FieldType.VAR_STRING, ColumnDefinition.BINARY_FLAG);

    /**
     * Splits the server's definitions into parameters and columns. MySQL omits a parameter that it has optimized away,
     * as in {@code GROUP_CONCAT(a ORDER BY ?)}. The rest then can't be matched, so all count as unknown.
     */
    public static StatementDescription of(
            List<ColumnDefinition> definitions, int parameterCount, int columnCount, int warnings) {
        int defined = definitions.size() - columnCount;
        return new StatementDescription(
                defined == parameterCount
                        ? definitions.subList(0, defined)
                        : Collections.nCopies(parameterCount, ANY_PARAMETER),
                definitions.subList(defined, definitions.size()),
                warnings);
    }
}
