package io.shardgate.proxy.write;

import io.shardgate.proxy.execution.Execution;
import io.shardgate.proxy.execution.ShardWarnings;
import io.shardgate.proxy.protocol.OkPacket;
import io.shardgate.proxy.protocol.ServerError;
import io.shardgate.proxy.shard.Lease;
import io.shardgate.proxy.state.Diagnostics;
import io.shardgate.proxy.state.Warning;
import io.shardgate.routing.plan.WritePlan;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;

/** Makes one reply of those that shards give to their parts of an INSERT. */
final class SplitReplies {
    private static final int NULL_IN_NOT_NULL_COLUMN = 1048;

    private final Execution execution;
    private final WritePlan.Conflicts conflicts;
    private final int rowCount;
    private final List<Warning> warnings = new ArrayList<>();
    private final List<ServerError> errors = new ArrayList<>();
    private int warningCount;
    private long affected;
    private long duplicates;
    private long insertId;
    private int insertIdRow = -1;

    SplitReplies(Execution execution, WritePlan.Conflicts conflicts, int rowCount) {
        this.execution = execution;
        this.conflicts = conflicts;
        this.rowCount = rowCount;
    }

    /** @param rows the positions in the client's statement of the rows that the shard got */
    void read(Lease lease, List<Integer> rows) {
        OkPacket end;
        try {
            end = lease.read().drain();
        } catch (ServerError error) {
            failed(error, rows);
            return;
        }
        Diagnostics raised = ShardWarnings.beyond(warnings, execution.tokens(), lease.diagnostics(end));
        warnings.addAll(numbers(rows).in(raised).warnings());
        warningCount += raised.count();
        affected += end.affectedRows();
        duplicates += rows.size() > 1 ? ShardWrites.number(end, 1) : duplicatesOfOneRow(end);
        if (end.lastInsertId() != 0 && rows.getLast() > insertIdRow) {
            insertId = end.lastInsertId();
            insertIdRow = rows.getLast();
        }
    }

    OkPacket combine() {
        warnings.sort(Comparator.comparingInt(warning -> RowNumbers.of(warning.message())));
        if (!errors.isEmpty()) {
            throw Collections.min(errors, Comparator.comparingInt(error -> RowNumbers.of(error.getMessage())));
        }
        execution.answer().raise(new Diagnostics(warnings, warningCount));
        String info = rowCount == 1
                ? ""
                : "Records: " + rowCount + "  Duplicates: " + duplicates + "  Warnings: " + warningCount;
        return Execution.DONE
                .withAffectedRows(affected)
                .withLastInsertId(insertId)
                .withInfo(info);
    }

    private void failed(ServerError error, List<Integer> rows) {
        // Outside strict mode MySQL forgives this in a statement of several rows, but not in the one that the shard
        // saw.
        if (error.code() == NULL_IN_NOT_NULL_COLUMN
                && rows.size() == 1
                && rowCount > 1
                && !execution.session().isStrict()) {
            throw new Writing.Declined();
        }
        // These end the transaction or the statement, whatever other shards say.
        if (error.sqlState().equals("40001") || error.sqlState().equals("70100")) {
            throw error;
        }
        errors.add(numbers(rows).in(error));
    }

    /** A statement of one row has no text that tells. */
    private long duplicatesOfOneRow(OkPacket end) {
        return conflicts == WritePlan.Conflicts.IGNORE ? 1 - end.affectedRows() : Math.max(0, end.affectedRows() - 1);
    }

    private static RowNumbers numbers(List<Integer> rows) {
        return new RowNumbers(row -> row > rows.size() ? row : rows.get(row - 1) + 1);
    }
}
