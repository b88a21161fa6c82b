package io.shardgate.proxy.execution.ids;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.semantics.binding.StoredTable;
import io.shardgate.vschema.key.ColumnType;
import java.math.BigInteger;
import java.util.List;

/** The largest id of a table, and MySQL's errors for going past it. */
public final class IdLimits {
    private IdLimits() {}

    /** The largest id that the table's numbered column holds. */
    public static BigInteger of(StoredTable table) {
        ColumnType type = table.generatedIdColumn().orElseThrow().type();
        int bits = type.isInteger() ? type.integerBits() : Long.SIZE;
        return BigInteger.ONE.shiftLeft(type.unsigned() ? bits : bits - 1).subtract(BigInteger.ONE);
    }

    /**
     * The error for a statement that needs an id beyond the largest. If the counter was already exhausted, MySQL
     * generates the largest id again, and so fails with a duplicate key.
     */
    public static SqlError exhausted(StoredTable table, BigInteger start) {
        BigInteger largest = of(table);
        List<String> column = List.of(table.generatedIdColumn().orElseThrow().name());
        return table.schema().indexes().stream()
                .filter(index ->
                        index.isWithin(column) && start.compareTo(largest) > 0 && largest.bitLength() < Long.SIZE)
                .findFirst()
                .map(index -> table.duplicate(largest, index.name()))
                .orElseGet(ErrorCode.IDS_EXHAUSTED::error);
    }

    static SqlError outOfRange(StoredTable table, long row) {
        return ErrorCode.OUT_OF_RANGE.error(
                table.generatedIdColumn().orElseThrow().name(), row);
    }
}
