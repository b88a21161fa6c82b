package io.shardgate.proxy.mysql.protocol;

import static java.util.Objects.requireNonNull;

import io.shardgate.routing.error.ErrorCode;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Buffers rows in memory, and spills to a temporary file. File I/O blocks, so don't use it on an event loop. */
public final class RowSpool implements AutoCloseable {
    public static final int MEMORY_BYTES = 256 * 1024;
    private static final int ROW_OVERHEAD_BYTES = 16;

    private final long maxBytes;
    private final List<byte[]> firstRows = new ArrayList<>();
    private long rowsRead;
    private long bytes;
    private long rowsInFile;
    private @Nullable FileChannel file;
    private @Nullable DataOutputStream output;
    private @Nullable DataInputStream input;

    public RowSpool(long maxBytes) {
        this.maxBytes = maxBytes;
    }

    public void add(byte[] row) {
        bytes += row.length + ROW_OVERHEAD_BYTES;
        if (bytes > maxBytes) {
            throw ErrorCode.SPOOL_FULL.error(maxBytes);
        }
        if (bytes <= MEMORY_BYTES) {
            firstRows.add(row);
            return;
        }
        try {
            if (output == null) {
                // The file is private to its owner, and on Unix is unlinked at once, so a crash leaves nothing behind.
                file = FileChannel.open(
                        Files.createTempFile("shardgate-", ".rows"),
                        StandardOpenOption.READ,
                        StandardOpenOption.WRITE,
                        StandardOpenOption.DELETE_ON_CLOSE);
                output = new DataOutputStream(new BufferedOutputStream(Channels.newOutputStream(file)));
            }
            if (input != null) {
                input = null;
                requireNonNull(file).position(file.size());
            }
            output.writeInt(row.length);
            output.write(row);
            rowsInFile++;
        } catch (IOException e) {
            throw ErrorCode.SPOOL_FAILED.error(e);
        }
    }

    /** The next row, or null after the last. After adding more rows, call {@link #rewind} before reading again. */
    public byte @Nullable [] next() {
        if (rowsRead < firstRows.size()) {
            return firstRows.get((int) rowsRead++);
        }
        if (rowsRead >= firstRows.size() + rowsInFile) {
            return null;
        }
        try {
            if (input == null || rowsRead == firstRows.size()) {
                requireNonNull(output).flush();
                input = new DataInputStream(new BufferedInputStream(
                        Channels.newInputStream(requireNonNull(file).position(0))));
            }
            byte[] row = new byte[input.readInt()];
            input.readFully(row);
            rowsRead++;
            return row;
        } catch (IOException e) {
            throw ErrorCode.SPOOL_FAILED.error(e);
        }
    }

    /** Passes on the rows that have not been read yet. */
    public void forEachRemaining(Consumer<byte[]> consumer) {
        for (byte[] row = next(); row != null; row = next()) {
            consumer.accept(row);
        }
    }

    /** Starts reading again at the first row. */
    public void rewind() {
        rowsRead = 0;
    }

    @Override
    public void close() {
        firstRows.clear();
        try {
            if (file != null) {
                file.close();
            }
        } catch (IOException e) {
            throw ErrorCode.SPOOL_FAILED.error(e);
        }
    }
}
