package io.shardgate.proxy.mysql.protocol;

import java.util.Collections;
import java.util.List;

/** What preparing a statement tells about it. */
public record StatementDescription(List<ColumnDefinition> parameters, List<ColumnDefinition> columns, int warnings) {
    /** A parameter of which nothing is known. */
    public static final ColumnDefinition ANY_PARAMETER = ColumnDefinition.computed(
            new byte[] {'?'}, ColumnDefinition.BINARY_COLLATION, 0, FieldType.VAR_STRING, ColumnDefinition.BINARY_FLAG);

    /**
     * From the definitions that a server has sent. It leaves out a parameter that it has optimized away, as in
     * {@code GROUP_CONCAT(a ORDER BY ?)}, and nothing then tells whose the others are.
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
