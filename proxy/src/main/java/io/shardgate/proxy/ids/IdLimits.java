package io.shardgate.proxy.ids;

import io.shardgate.routing.binding.StoredTable;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.vschema.key.ColumnType;
import java.math.BigInteger;
import java.util.List;

/** Where a table's ids run out. */
final class IdLimits {
    private IdLimits() {}

    /** The largest id that the table's numbered column holds. */
    static BigInteger of(StoredTable table) {
        ColumnType type = table.generatedIdColumn().orElseThrow().type();
        int bits = switch (type.dataType()) {
            case "tinyint" -> 8;
            case "smallint" -> 16;
            case "mediumint" -> 24;
            case "int" -> 32;
            default -> 64;
        };
        return BigInteger.ONE.shiftLeft(type.unsigned() ? bits : bits - 1).subtract(BigInteger.ONE);
    }

    /** MySQL hands out the largest id again, so its error is that of a duplicate. */
    static void check(StoredTable table, BigInteger id) {
        BigInteger largest = of(table);
        // MySQL keeps the very last 64-bit value to mean failure.
        if (id.compareTo(largest) <= 0 && id.add(BigInteger.ONE).bitLength() <= Long.SIZE) {
            return;
        }
        String column = table.generatedIdColumn().orElseThrow().name();
        throw table.schema().indexes().stream()
                .filter(index -> index.isWithin(List.of(column)) && largest.bitLength() < Long.SIZE)
                .findFirst()
                .map(index ->
                        ErrorCode.DUPLICATE_ENTRY.error(largest, table.name().name() + "." + index.name()))
                .orElseGet(ErrorCode.IDS_EXHAUSTED::error);
    }
}
