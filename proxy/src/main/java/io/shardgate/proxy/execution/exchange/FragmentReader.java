package io.shardgate.proxy.execution.exchange;

import io.shardgate.proxy.execution.ShardWarnings;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.execution.rows.ExactValues;
import io.shardgate.proxy.mysql.client.Reply;
import io.shardgate.proxy.mysql.client.Request;
import io.shardgate.proxy.mysql.protocol.Row;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.session.state.Diagnostics;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.MysqlErrors;
import io.shardgate.routing.plan.Placeholders;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.vschema.key.ColumnType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Runs a fragment on its shards at once, and hands over their rows as exact cells. */
public final class FragmentReader {
    /** Shards are read round-robin, so that none blocks for long on a full socket buffer. */
    private static final int ROWS_PER_TURN = 512;

    private static final String ITEM = "<item>";

    /** Heap use as a multiple of a row's size: the row is copied to cells, to hexadecimal literals and to an INSERT. */
    private static final long COPIES_OF_A_ROW = 12;

    private final StatementContext context;
    private final String name;
    private final List<ShardConnection> connections;
    private int widestRowBytes;

    public interface Listener {
        void row(byte[] @Nullable [] cells, int bytes);

        /** The connection's result has been read to its end, so the connection can take other statements. */
        default void freed(ShardConnection connection) {}
    }

    /** {@code name} is the step for which VEXPLAIN ANALYZE reports the measurements. */
    public FragmentReader(StatementContext context, String name, List<ShardConnection> connections) {
        this.context = context;
        this.name = name;
        this.connections = connections;
    }

    /**
     * Rewrites a fragment's select list to read exact cells, followed by any {@code further} items. Wrapping the
     * fragment in a derived table would not do: materializing it zeroes the dates that the session's sql_mode rejects.
     */
    public static SqlTemplate cellsOf(SqlTemplate fragment, List<ColumnType> types, List<String> further) {
        return SqlTemplate.of(fragment.parts().stream()
                .map(part -> switch (part) {
                    case Placeholders.Cells(List<SqlTemplate> items) -> {
                        Stream<SqlTemplate> cells = IntStream.range(0, items.size())
                                .mapToObj(index -> cell(items.get(index), types.get(index)));
                        yield SqlTemplate.join(
                                ",",
                                Stream.concat(cells, further.stream().map(SqlTemplate::of))
                                        .toList());
                    }
                    case Placeholders.AllRows all -> SqlTemplate.of(SqlTemplate.NO_LIMIT);
                    default -> SqlTemplate.of(part);
                })
                .toArray());
    }

    /** As {@link #cellsOf}, for a fragment with one column. */
    static SqlTemplate cellOf(SqlTemplate fragment, ColumnType type) {
        return cellsOf(fragment, List.of(type), List.of());
    }

    private static SqlTemplate cell(SqlTemplate item, ColumnType type) {
        String[] around = ExactValues.select(ITEM, type).split(ITEM, -1);
        return Arrays.stream(around)
                .map(SqlTemplate::of)
                .reduce((before, after) -> SqlTemplate.of(before, item, after))
                .orElseThrow();
    }

    /** Returns the warnings that the fragment raised. */
    public Diagnostics read(SqlTemplate query, Listener listener) {
        long start = System.nanoTime();
        List<Source> sources = new ArrayList<>();
        for (ShardConnection connection : connections) {
            Request request = context.request(query, connection.shard());
            // Without parameters, the text protocol saves the round trip of a prepare.
            boolean binary =
                    request.parameters() != null && !request.parameters().isEmpty();
            connection.send(binary ? request : new Request(request.sql(), null));
            sources.add(new Source(connection, binary));
        }
        List<Diagnostics> raised = new ArrayList<>();
        while (!sources.isEmpty()) {
            for (Iterator<Source> each = sources.iterator(); each.hasNext(); ) {
                Source source = each.next();
                if (!source.readTurn(listener)) {
                    each.remove();
                    context.listener().read(name, source.connection.shard(), source.rowCount, source.bytes, start);
                    raised.add(source.connection.diagnostics(source.rows().end()));
                    listener.freed(source.connection);
                }
            }
        }
        context.tokens().memory().expect(-COPIES_OF_A_ROW * widestRowBytes);
        widestRowBytes = 0;
        Diagnostics all = ShardWarnings.combine(context.tokens(), raised);
        if (all.warnings().stream()
                .anyMatch(warning -> warning.code() == MysqlErrors.RESULT_TOO_LARGE
                        && warning.message().contains("cast_as_binary"))) {
            throw ErrorCode.UNSUPPORTED.error("moving a value larger than max_allowed_packet between shards");
        }
        return all;
    }

    private void expectRow(int bytes) {
        if (bytes > widestRowBytes) {
            context.tokens().memory().expect(COPIES_OF_A_ROW * (bytes - widestRowBytes));
            widestRowBytes = bytes;
        }
    }

    private final class Source {
        final ShardConnection connection;
        final boolean binary;
        private Reply.@Nullable Rows rows;
        long rowCount;
        long bytes;

        Source(ShardConnection connection, boolean binary) {
            this.connection = connection;
            this.binary = binary;
        }

        Reply.Rows rows() {
            if (rows == null) {
                rows = connection.readRows();
            }
            return rows;
        }

        /** False once the rows have ended. */
        boolean readTurn(Listener listener) {
            Reply.Rows result = rows();
            for (int count = 0; count < ROWS_PER_TURN; count++) {
                byte[] row = result.next();
                if (row == null) {
                    return false;
                }
                rowCount++;
                bytes += row.length;
                expectRow(row.length);
                listener.row(Row.cells(row, result.columns(), binary), row.length);
            }
            return true;
        }
    }
}
