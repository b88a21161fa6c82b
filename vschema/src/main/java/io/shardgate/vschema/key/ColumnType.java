package io.shardgate.vschema.key;

import org.jspecify.annotations.Nullable;

/**
 * A column as {@code information_schema.COLUMNS} describes it.
 *
 * @param dataType DATA_TYPE, in lower case
 * @param definition COLUMN_TYPE
 * @param length the most characters, or bytes of a binary string
 * @param scale digits after the point, of a number or of seconds
 */
public record ColumnType(
        String dataType,
        String definition,
        boolean unsigned,
        long length,
        int precision,
        int scale,
        @Nullable String charset,
        @Nullable String collation) {
    public boolean isInteger() {
        return integerBits() > 0;
    }

    public String charsetOrBinary() {
        return charset == null ? "binary" : charset;
    }

    /** 0 for a type that is not an integer. */
    public int integerBits() {
        return switch (dataType) {
            case "tinyint" -> 8;
            case "smallint" -> 16;
            case "mediumint" -> 24;
            case "int" -> 32;
            case "bigint" -> 64;
            default -> 0;
        };
    }
}
