package io.shardgate.proxy.execution.rows;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.shardgate.proxy.mysql.client.Request;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.vschema.Shard;
import java.io.ByteArrayOutputStream;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;

/**
 * Writes rows to one table on one connection with multi-row INSERTs of bounded size. One statement stays in flight, so
 * the server loads a batch while the next is built. The connection can do nothing else before {@link #finish}.
 */
public final class BatchWriter {
    static final int BATCH_BYTES = 256 << 10;

    private final ShardConnection connection;
    private final byte[] head;
    private final byte[] tail;
    private final BiConsumer<Shard, byte[]> trace;
    private ByteArrayOutputStream batch = new ByteArrayOutputStream();
    private boolean awaitsReply;
    private int warnings;

    /**
     * @param head the statement up to its first row, as from {@link #insertInto}
     * @param tail what follows the last row, such as ON DUPLICATE KEY UPDATE
     * @param trace is told of each statement sent
     */
    public BatchWriter(ShardConnection connection, String head, String tail, BiConsumer<Shard, byte[]> trace) {
        this.connection = connection;
        this.head = connection.encode(head);
        this.tail = connection.encode(tail);
        this.trace = trace;
    }

    public BatchWriter(ShardConnection connection, String head, String tail) {
        this(connection, head, tail, (shard, sql) -> {});
    }

    /** {@code table} is SQL, and {@code columns} are unquoted names. */
    public static String insertInto(String table, List<String> columns) {
        return columns.stream()
                .map(SqlTemplate::quote)
                .collect(Collectors.joining(",", "INSERT INTO " + table + " (", ") VALUES "));
    }

    /** Adds a row of {@link ExactValues} literals with commas between them. True if that filled and sent a batch. */
    public boolean add(byte[] literals) {
        if (batch.size() == 0) {
            batch.writeBytes(head);
        } else {
            batch.write(',');
        }
        batch.write('(');
        batch.writeBytes(literals);
        batch.write(')');
        boolean full = batch.size() >= BATCH_BYTES;
        if (full) {
            send();
        }
        return full;
    }

    public void add(String literals) {
        add(literals.getBytes(US_ASCII));
    }

    /** Sends the rows added so far without waiting for the reply, so that several shards can load at once. */
    public void send() {
        if (batch.size() > 0) {
            awaitReply();
            byte[] statement = takeStatement();
            trace.accept(connection.shard(), statement);
            connection.send(new Request(statement, null));
            awaitsReply = true;
        }
    }

    /** As {@link #send}, but a batch of at most this size is queued for the next request, which saves a round trip. */
    void sendOrEnqueue(int mostBytes) {
        if (batch.size() > mostBytes) {
            send();
        } else if (batch.size() > 0) {
            awaitReply();
            connection.enqueue(new String(takeStatement(), UTF_8));
        }
    }

    /** Writes the remaining rows, and returns how many warnings all the statements have raised. */
    public int finish() {
        send();
        awaitReply();
        return warnings;
    }

    private byte[] takeStatement() {
        batch.writeBytes(tail);
        byte[] statement = batch.toByteArray();
        if (statement.length > 2 * BATCH_BYTES) {
            // Otherwise the writer of every shard would keep a buffer as large as the widest row.
            batch = new ByteArrayOutputStream();
        }
        batch.reset();
        return statement;
    }

    private void awaitReply() {
        if (awaitsReply) {
            awaitsReply = false;
            warnings += connection.read().drain().warnings();
        }
    }
}
