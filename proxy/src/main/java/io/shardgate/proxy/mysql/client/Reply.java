package io.shardgate.proxy.mysql.client;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.mysql.protocol.ColumnDefinition;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.mysql.protocol.Row;
import io.shardgate.proxy.mysql.protocol.ServerError;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** One result of a statement. */
public sealed interface Reply {
    /** Discards any unread rows and returns the packet that ends the result. */
    OkPacket drain();

    record Ok(OkPacket packet) implements Reply {
        @Override
        public OkPacket drain() {
            return packet;
        }
    }

    /** Rows that stream from the connection, which can do nothing else until the last is read. */
    final class Rows implements Reply {
        private final BackendConnection connection;
        private final List<ColumnDefinition> columns;
        private @Nullable OkPacket end;
        private byte @Nullable [] awaited;
        private UnaryOperator<ServerError> onError = UnaryOperator.identity();

        Rows(BackendConnection connection, List<ColumnDefinition> columns) {
            this.connection = connection;
            this.columns = columns;
        }

        public List<ColumnDefinition> columns() {
            return columns;
        }

        /** Sets a function that observes, and may rewrite, an error that arrives in place of a row. */
        public void onError(UnaryOperator<ServerError> observer) {
            onError = observer;
        }

        /** Blocks until the next row or the end has arrived, so that {@link #next} won't block. */
        public void awaitRow() {
            awaited = next();
        }

        /** Blocks for the next row's payload; null after the last. */
        public byte @Nullable [] next() {
            if (awaited != null) {
                byte[] row = awaited;
                awaited = null;
                return row;
            }
            if (end != null) {
                return null;
            }
            try {
                byte[] row = connection.readRow();
                if (row == null) {
                    end = connection.lastOk();
                }
                return row;
            } catch (ServerError e) {
                throw onError.apply(e);
            }
        }

        /** Passes the cells of each remaining row to {@code each}, and returns the final OK packet. */
        public OkPacket forEach(boolean binary, Consumer<byte[] @Nullable []> each) {
            for (byte[] row = next(); row != null; row = next()) {
                each.accept(Row.cells(row, columns, binary));
            }
            return end();
        }

        /** The final OK packet, available once {@link #next} has returned null. */
        public OkPacket end() {
            return requireNonNull(end, "rows are still unread");
        }

        @Override
        public OkPacket drain() {
            while (end == null) {
                next();
            }
            return end;
        }
    }
}
