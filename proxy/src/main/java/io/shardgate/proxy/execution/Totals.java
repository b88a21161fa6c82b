package io.shardgate.proxy.execution;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.shardgate.proxy.protocol.ColumnDefinition;
import io.shardgate.proxy.protocol.FieldType;
import io.shardgate.proxy.protocol.PayloadReader;
import io.shardgate.proxy.protocol.Row;
import io.shardgate.routing.error.ErrorCode;
import java.math.BigDecimal;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Adds up each shard's one row of counts and exact sums. */
final class Totals implements RowSource {
    /** MySQL's decimals hold no more digits. */
    private static final int MOST_DIGITS = 65;

    private final ShardRows shards;
    private final RowSource rows;

    Totals(ShardRows shards) {
        this.shards = shards;
        this.rows = shards.concatenated();
    }

    @Override
    public byte @Nullable [] next() {
        List<ColumnDefinition> columns = shards.columns();
        @Nullable BigDecimal[] totals = new BigDecimal[columns.size()];
        boolean any = false;
        for (byte[] row = rows.next(); row != null; row = rows.next()) {
            any = true;
            byte[] @Nullable [] cells = Row.cells(row, columns, shards.binary());
            for (int index = 0; index < totals.length; index++) {
                byte[] cell = cells[index];
                BigDecimal total = totals[index];
                if (cell != null) {
                    BigDecimal part = number(cell, columns.get(index));
                    totals[index] = total == null ? part : total.add(part);
                }
            }
        }
        byte[] @Nullable [] cells = new byte[totals.length][];
        for (int index = 0; index < totals.length; index++) {
            BigDecimal total = totals[index];
            if (total != null && total.precision() > MOST_DIGITS) {
                throw ErrorCode.UNSUPPORTED.error("a SUM of more than 65 digits across shards");
            }
            cells[index] = total == null ? null : total.toPlainString().getBytes(US_ASCII);
        }
        return any ? Row.fromText(cells, columns, shards.binary()) : null;
    }

    private BigDecimal number(byte[] cell, ColumnDefinition column) {
        if (shards.binary() && FieldType.isInteger(column.type())) {
            return BigDecimal.valueOf(new PayloadReader(cell).integer(cell.length));
        }
        String digits = Row.ascii(cell);
        if (digits.indexOf(0) >= 0) {
            throw ErrorCode.UNSUPPORTED.error("a SUM across shards with character_set_results in UTF-16 or UTF-32");
        }
        return new BigDecimal(digits);
    }
}
