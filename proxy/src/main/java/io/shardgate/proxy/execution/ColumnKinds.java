package io.shardgate.proxy.execution;

import io.shardgate.proxy.mysql.protocol.ColumnDefinition;
import io.shardgate.proxy.mysql.protocol.FieldType;
import io.shardgate.routing.plan.ValueKind;

/** Reads the broad type out of a result's column definition. */
public final class ColumnKinds {
    private ColumnKinds() {}

    public static ValueKind of(ColumnDefinition column) {
        if ((column.flags() & (ColumnDefinition.ENUM_FLAG | ColumnDefinition.SET_FLAG)) != 0) {
            return ValueKind.ENUMERATED;
        }
        return switch (column.type()) {
            case FieldType.TINY, FieldType.SHORT, FieldType.INT24, FieldType.LONG, FieldType.LONGLONG ->
                ValueKind.INTEGER;
            case FieldType.NEWDECIMAL -> ValueKind.DECIMAL;
            case FieldType.FLOAT, FieldType.DOUBLE -> ValueKind.FLOATING;
            case FieldType.DATE, FieldType.TIME, FieldType.DATETIME, FieldType.YEAR -> ValueKind.TEMPORAL;
            case FieldType.TIMESTAMP -> ValueKind.TIMESTAMP;
            case FieldType.BIT -> ValueKind.BIT;
            case FieldType.JSON -> ValueKind.JSON;
            // Under character_set_results = binary all text claims to be binary, and TEXT is right for both.
            default -> FieldType.isStringOrBlob(column.type()) ? ValueKind.TEXT : ValueKind.OTHER;
        };
    }
}
