package io.shardgate.proxy.protocol;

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
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Rows written once and then read once in order: in memory while they are few, then in a temporary file. It does
 * file I/O, so it is not for an event loop.
 */
public final class RowSpool implements AutoCloseable {
    private static final int MEMORY_BYTES = 256 * 1024;
    private static final int ROW_OVERHEAD_BYTES = 16;

    private final long maxBytes;
    private final Queue<byte[]> firstRows = new ArrayDeque<>();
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
                // Only its owner may read the file, and on Unix it loses its name at once, so a crash leaves nothing.
                file = FileChannel.open(
                        Files.createTempFile("shardgate-", ".rows"),
                        StandardOpenOption.READ,
                        StandardOpenOption.WRITE,
                        StandardOpenOption.DELETE_ON_CLOSE);
                output = new DataOutputStream(new BufferedOutputStream(Channels.newOutputStream(file)));
            }
            output.writeInt(row.length);
            output.write(row);
            rowsInFile++;
        } catch (IOException e) {
            throw ErrorCode.SPOOL_FAILED.error(e);
        }
    }

    /** The next row, or null after the last. No row may be added once reading has begun. */
    public byte @Nullable [] next() {
        if (!firstRows.isEmpty() || rowsInFile == 0) {
            return firstRows.poll();
        }
        try {
            if (input == null) {
                requireNonNull(output).flush();
                input = new DataInputStream(new BufferedInputStream(
                        Channels.newInputStream(requireNonNull(file).position(0))));
            }
            byte[] row = new byte[input.readInt()];
            input.readFully(row);
            rowsInFile--;
            return row;
        } catch (IOException e) {
            throw ErrorCode.SPOOL_FAILED.error(e);
        }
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
