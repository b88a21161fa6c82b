package io.shardgate.proxy.execution;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.mysql.protocol.ColumnDefinition;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.mysql.protocol.Row;
import io.shardgate.proxy.mysql.protocol.RowSpool;
import io.shardgate.proxy.mysql.protocol.ServerStatus;
import io.shardgate.proxy.mysql.protocol.TextRows;
import io.shardgate.proxy.mysql.server.ResultSink;
import io.shardgate.proxy.session.state.Diagnostics;
import io.shardgate.proxy.session.state.SessionState;
import io.shardgate.proxy.session.state.Warning;
import io.shardgate.proxy.support.metrics.StatementListener;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A statement's result on its way to the client: columns, rows and warnings. */
public final class ResultStream {
    private final @Nullable ResultSink sink;
    private final StatementListener listener;
    private boolean hasRows;
    private boolean keepsDiagnostics;
    private boolean convertsRows;
    private boolean hasSystemRows;
    private List<UnaryOperator<List<ColumnDefinition>>> origins = List.of();
    private List<ColumnDefinition> columns = List.of();
    private long rowCount;
    private long bytes;
    private @Nullable RowSpool withheld;
    private @Nullable Long foundRows;
    private byte @Nullable [] lastDropped;
    private Diagnostics diagnostics = Diagnostics.NONE;

    /** Without a sink, rows are counted and dropped. */
    public ResultStream(@Nullable ResultSink sink, StatementListener listener) {
        this.sink = sink;
        this.listener = listener;
    }

    /** For a statement that the proxy runs for its own purposes. */
    public static ResultStream discarding() {
        return new ResultStream(null, StatementListener.NONE);
    }

    StatementListener listener() {
        return listener;
    }

    public void columns(List<ColumnDefinition> columns) {
        hasRows = true;
        this.columns = columns;
        if (sink != null && withheld == null) {
            sink.columns(withOrigins(columns));
        }
    }

    public void row(byte[] row) {
        if (withheld != null) {
            withheld.add(row);
            return;
        }
        rowCount++;
        bytes += row.length;
        if (sink != null) {
            sink.row(convertsRows ? TextRows.of(row, columns) : row);
        } else {
            lastDropped = row;
        }
    }

    /** The text cells of the last row that a stream without a sink has dropped. */
    public Optional<byte[] @Nullable []> lastRow() {
        return Optional.ofNullable(lastDropped).map(row -> Row.textCells(row, columns.size()));
    }

    /** Sends nothing until the attempt has succeeded, so that the statement can start again after a failure. */
    public OkPacket allOrNothing(long maxBytes, Supplier<OkPacket> attempt) {
        try (RowSpool rows = new RowSpool(maxBytes)) {
            OkPacket end;
            withheld = rows;
            try {
                end = attempt.get();
            } catch (RuntimeException e) {
                hasRows = false;
                throw e;
            } finally {
                withheld = null;
            }
            if (hasRows) {
                columns(columns);
                rows.forEachRemaining(this::row);
            }
            return end;
        }
    }

    /** {@code restore} gives a rewritten statement's columns the definitions that the client's statement would have. */
    public void addOrigin(UnaryOperator<List<ColumnDefinition>> restore) {
        origins = Stream.concat(origins.stream(), Stream.of(restore)).toList();
    }

    /** The columns, with those of an inlined view or system table attributed to that view or table. */
    public List<ColumnDefinition> withOrigins(List<ColumnDefinition> described) {
        List<ColumnDefinition> named = described;
        // The last rewrite is undone first.
        for (UnaryOperator<List<ColumnDefinition>> origin : origins.reversed()) {
            named = origin.apply(named);
        }
        return named;
    }

    /** The rows of system tables are declared as utf8mb3, which the client shouldn't be warned of. */
    void expectSystemRows() {
        hasSystemRows = true;
    }

    /** For SQL's EXECUTE, which the shards run with the binary protocol. */
    public void sendBinaryRowsAsText() {
        convertsRows = true;
    }

    /** Ends one of a procedure's results, which others follow. */
    public void endResult(OkPacket end, int sessionStatus) {
        hasRows = false;
        int status = sessionStatus | ServerStatus.MORE_RESULTS | (end.status() & ServerStatus.OUTPUT_PARAMETERS);
        requireNonNull(sink).end(end.withStatus(status));
    }

    public boolean hasRows() {
        return hasRows;
    }

    public long rowCount() {
        return rowCount;
    }

    long bytes() {
        return bytes;
    }

    public void raise(Diagnostics more) {
        diagnostics = more.count() == 0 ? diagnostics : diagnostics.plus(more);
    }

    /** Adds an earlier fragment's warnings. A pushed-down filter is evaluated twice, but must warn only once. */
    public void raiseEarlier(Diagnostics earlier) {
        if (earlier.count() > 0) {
            diagnostics = earlier.plus(diagnostics.without(Set.copyOf(earlier.warnings())::contains));
        }
    }

    /** Asks the client for a file; the supplier gives its chunks, then null. */
    public Supplier<byte @Nullable []> requestLocalFile(byte[] name) {
        return requireNonNull(sink).requestLocalFile(name);
    }

    void resetDiagnostics(Diagnostics earlier) {
        diagnostics = earlier;
    }

    /** For a write that falls back on another plan. */
    public void forgetDiagnostics() {
        diagnostics = Diagnostics.NONE;
    }

    /** For SQL_CALC_FOUND_ROWS. */
    public void found(long rows) {
        foundRows = rows;
    }

    /** For SHOW WARNINGS, which leaves the previous statement's conditions in place. */
    public void keepDiagnostics() {
        keepsDiagnostics = true;
    }

    public Diagnostics diagnostics() {
        return hasSystemRows ? diagnostics.without(Warning::deprecatesUtf8mb3) : diagnostics;
    }

    /** Records the statement's outcome in the session, and sends its last packet. */
    public void finish(OkPacket end, int status, SessionState session) {
        listener.ended(rowCount + end.affectedRows(), 0);
        diagnostics = diagnostics();
        if ((hasRows && !keepsDiagnostics) || foundRows != null) {
            session.setFoundRows(Objects.requireNonNullElse(foundRows, rowCount));
        }
        session.statementEnded(
                keepsDiagnostics ? session.diagnostics() : diagnostics, hasRows ? -1 : end.affectedRows());
        OkPacket last = new OkPacket(end.affectedRows(), end.lastInsertId(), status, diagnostics.count(), end.info());
        if (hasRows) {
            requireNonNull(sink).end(last);
        } else {
            requireNonNull(sink).ok(last);
        }
    }
}
