package io.shardgate.routing.plan;

import io.shardgate.routing.semantics.binding.ColumnRef;
import io.shardgate.vschema.key.ColumnType;
import java.util.Optional;

/** The broad type of a column or an expression. */
public enum ValueKind {
    INTEGER,
    DECIMAL,
    FLOATING,
    /** DATE, TIME, DATETIME and YEAR. */
    TEMPORAL,
    TIMESTAMP,
    /** ENUM and SET, which sort by their members' positions. */
    ENUMERATED,
    BIT,
    TEXT,
    BINARY,
    JSON,
    OTHER;

    public static ValueKind of(ColumnType type) {
        return switch (type.dataType()) {
            case "tinyint", "smallint", "mediumint", "int", "bigint" -> INTEGER;
            case "decimal" -> DECIMAL;
            case "float", "double" -> FLOATING;
            case "date", "time", "datetime", "year" -> TEMPORAL;
            case "timestamp" -> TIMESTAMP;
            case "enum", "set" -> ENUMERATED;
            case "bit" -> BIT;
            case "char", "varchar", "tinytext", "text", "mediumtext", "longtext" -> TEXT;
            case "binary", "varbinary", "tinyblob", "blob", "mediumblob", "longblob" -> BINARY;
            case "json" -> JSON;
            default -> OTHER;
        };
    }

    public boolean isExactNumber() {
        return this == INTEGER || this == DECIMAL;
    }

    /** Whether the column's type is known, and of this kind. */
    public boolean isKindOf(ColumnRef column) {
        return column.type().map(ValueKind::of).equals(Optional.of(this));
    }
}
