package io.shardgate.proxy.statement.ddl;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.mysql.protocol.ColumnDefinition;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.mysql.protocol.Row;
import io.shardgate.proxy.mysql.server.ResultSink;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Captures the single row of an internal query as UTF-8 text. The row must have no NULLs. */
final class FirstRow implements ResultSink {
    private List<ColumnDefinition> columns = List.of();
    private @Nullable List<String> cells;

    Optional<List<String>> cells() {
        return Optional.ofNullable(cells);
    }

    @Override
    public void columns(List<ColumnDefinition> definitions) {
        columns = definitions;
    }

    @Override
    public void row(byte[] row) {
        cells = Arrays.stream(Row.cells(row, columns, false))
                .map(cell -> new String(requireNonNull(cell), UTF_8))
                .toList();
    }

    @Override
    public void end(OkPacket end) {}

    @Override
    public void ok(OkPacket ok) {}

    @Override
    public void error(SqlError error) {
        throw error;
    }

    @Override
    public void flush() {}

    @Override
    public boolean isWritable() {
        return true;
    }

    @Override
    public void whenWritable(Runnable action) {
        action.run();
    }

    @Override
    public Supplier<byte @Nullable []> requestLocalFile(byte[] name) {
        throw ErrorCode.LOCAL_FILES_DISABLED.error();
    }
}
