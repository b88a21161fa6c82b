package io.shardgate.proxy.execution.write;

import io.shardgate.proxy.execution.ShardWarnings;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.mysql.protocol.ServerError;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.session.state.Diagnostics;
import io.shardgate.proxy.session.state.Warning;
import io.shardgate.routing.error.MysqlErrors;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;

/** Combines the shards' replies to their parts of an INSERT into the reply of an unsharded server. */
final class SplitReplies {

    private final StatementContext context;
    private final boolean ignores;
    private final int rowCount;
    private final List<Warning> warnings = new ArrayList<>();
    private final List<ServerError> errors = new ArrayList<>();
    private int warningCount;
    private long affected;
    private long records;
    private long duplicates;
    private long insertId;
    private int insertIdRow = -1;

    SplitReplies(StatementContext context, boolean ignores, int rowCount) {
        this.context = context;
        this.ignores = ignores;
        this.rowCount = rowCount;
    }

    /**
     * False if the shard has answered with an error.
     *
     * @param rows the positions in the client's statement of the rows that the shard got
     */
    boolean read(ShardConnection connection, List<Integer> rows) {
        OkPacket end;
        try {
            end = connection.read().drain();
        } catch (ServerError error) {
            failed(error, rows);
            return false;
        }
        Diagnostics raised = ShardWarnings.beyond(warnings, context.tokens(), connection.diagnostics(end));
        warnings.addAll(numbers(rows).in(raised).warnings());
        warningCount += raised.count();
        affected += end.affectedRows();
        if (rows.size() > 1) {
            records += ShardWrites.number(end, 0);
            duplicates += ShardWrites.number(end, 1);
        } else if (uncountedRows(raised) == 0) {
            // A single-row INSERT has no info text, so the counts are derived from the affected rows.
            records++;
            duplicates += Math.max(0, ignores ? 1 - end.affectedRows() : end.affectedRows() - 1);
        }
        if (end.lastInsertId() != 0 && rows.getLast() > insertIdRow) {
            insertId = end.lastInsertId();
            insertIdRow = rows.getLast();
        }
        return true;
    }

    OkPacket combine() {
        warnings.sort(Comparator.comparingInt(warning -> RowNumbers.of(warning.message())));
        if (!errors.isEmpty()) {
            throw Collections.min(errors, Comparator.comparingInt(error -> RowNumbers.of(error.getMessage())));
        }
        context.answer().raise(new Diagnostics(warnings, warningCount));
        String info = rowCount == 1
                ? ""
                : "Records: " + records + "  Duplicates: " + duplicates + "  Warnings: " + warningCount;
        return StatementContext.DONE
                .withAffectedRows(affected)
                .withLastInsertId(insertId)
                .withInfo(info);
    }

    private void failed(ServerError error, List<Integer> rows) {
        // Outside strict mode this is only a warning in a multi-row INSERT, but this shard got a single row.
        if (error.code() == MysqlErrors.NULL_IN_NOT_NULL_COLUMN
                && rows.size() == 1
                && rowCount > 1
                && !context.session().isStrict()) {
            throw new WriteContext.Declined();
        }
        // A deadlock or an interruption takes precedence over the errors of other shards.
        if (error.sqlState().equals("40001") || error.sqlState().equals("70100")) {
            throw error;
        }
        errors.add(numbers(rows).in(error));
    }

    /** MySQL's count of records leaves out the rows that IGNORE skips for failing a CHECK. */
    static long uncountedRows(Diagnostics raised) {
        return raised.warnings().stream()
                .filter(warning -> warning.code() == MysqlErrors.CHECK_VIOLATED)
                .count();
    }

    private static RowNumbers numbers(List<Integer> rows) {
        return new RowNumbers(row -> row > rows.size() ? row : rows.get(row - 1) + 1);
    }
}
