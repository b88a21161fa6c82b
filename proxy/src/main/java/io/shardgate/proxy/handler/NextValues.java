package io.shardgate.proxy.handler;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.shardgate.proxy.execution.OwnResult;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.mysql.protocol.FieldType;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.statement.query.QueryRunner;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.planner.statement.Statement;
import io.shardgate.vschema.Table;
import java.math.BigInteger;
import java.util.List;

/** SELECT NEXT VALUE FROM a sequence table. */
final class NextValues {
    private static final int DIGITS = 20;
    private static final BigInteger MOST = BigInteger.valueOf(Integer.MAX_VALUE);

    private NextValues() {}

    static OkPacket run(StatementContext context, Statement.NextValues next, QueryRunner queries) {
        Table table = context.planningContext().locate(next.table()).table();
        if (table.kind() != Table.Kind.SEQUENCE) {
            if (next.count() == null) {
                // On any other table, MySQL reads this as the column `next` with the alias `value`.
                return queries.run(context);
            }
            throw ErrorCode.NOT_A_SEQUENCE.error(table.name());
        }
        BigInteger count =
                next.count() == null ? BigInteger.ONE : context.rendering().rowCount(next.count());
        if (count.signum() == 0 || count.compareTo(MOST) > 0) {
            throw ErrorCode.WRONG_ARGUMENTS.error("NEXT VALUES, which takes a count from 1 to " + MOST);
        }
        BigInteger first = context.ids().nextValues(table.name(), count.longValue());
        new OwnResult(context, List.of(OwnResult.unsigned("nextval", FieldType.LONGLONG, DIGITS)))
                .row(first.toString().getBytes(US_ASCII));
        return StatementContext.DONE;
    }
}
