package io.shardgate.proxy.execution.exchange;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.shardgate.proxy.mysql.client.Request;
import io.shardgate.proxy.mysql.protocol.RowSpool;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.support.memory.HeapShare;
import io.shardgate.proxy.support.memory.Reservation;
import io.shardgate.routing.plan.CopyLayout;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/**
 * Loads rows into one shard's copy, a batch at a time. While its connection is still streaming that shard's own rows
 * out, batches wait in a spool, which spills to a file.
 */
public final class TempTableLoader implements AutoCloseable {
    private static final int BATCH_BYTES = 256 << 10;
    /** A last batch this small travels with whatever the connection is sent next. */
    private static final int PIGGYBACK_BYTES = 32 << 10;

    private final ShardConnection connection;
    private final CopyLayout layout;
    private final byte[] insert;
    private final Reservation memory = new Reservation(HeapShare.STATEMENTS, "moving rows between shards");
    private ByteArrayOutputStream batch = new ByteArrayOutputStream();
    private boolean reserved;
    private final RowSpool spool = new RowSpool(Long.MAX_VALUE);
    private boolean busy;
    private boolean created;
    private boolean awaitsReply;
    private long rows;

    /** @param busy whether the connection can take nothing until {@link #freed} */
    public TempTableLoader(ShardConnection connection, CopyLayout layout, boolean busy) {
        this.connection = connection;
        this.layout = layout;
        this.insert = IntermediateTable.insertInto(layout).getBytes(UTF_8);
        this.busy = busy;
    }

    /** {@code row} holds {@link ExactValues} literals in parentheses. */
    public void add(ByteArrayOutputStream row) {
        if (batch.size() == 0) {
            batch.writeBytes(insert);
        } else {
            batch.write(',');
        }
        batch.writeBytes(row.toByteArray());
        rows++;
        if (!reserved && batch.size() > PIGGYBACK_BYTES) {
            memory.add(2L * BATCH_BYTES + RowSpool.MEMORY_BYTES);
            reserved = true;
        }
        if (batch.size() >= BATCH_BYTES) {
            if (busy) {
                spool.add(batch.toByteArray());
            } else {
                send(batch.toByteArray());
            }
            if (batch.size() > 2 * BATCH_BYTES) {
                // Otherwise every receiver would keep room for the widest row.
                batch = new ByteArrayOutputStream();
            }
            batch.reset();
        }
    }

    public void freed() {
        busy = false;
    }

    public long rows() {
        return rows;
    }

    /** Loads all that is left, on all the shards at once. Afterwards each connection is idle and has its table. */
    public static void finish(Collection<TempTableLoader> receivers) {
        List<TempTableLoader> loading = new ArrayList<>(receivers);
        while (!loading.isEmpty()) {
            loading.removeIf(receiver -> !receiver.sendSpooled());
        }
        receivers.forEach(TempTableLoader::sendLast);
        receivers.forEach(TempTableLoader::awaitReply);
    }

    private boolean sendSpooled() {
        byte[] spooled = spool.next();
        if (spooled != null) {
            send(spooled);
        }
        return spooled != null;
    }

    private void sendLast() {
        if (batch.size() > PIGGYBACK_BYTES) {
            send(batch.toByteArray());
            return;
        }
        prepare();
        if (batch.size() > 0) {
            connection.enqueue(batch.toString(UTF_8));
        }
    }

    /** Doesn't wait, so that the shard loads one batch while the next is made. */
    private void send(byte[] statement) {
        prepare();
        connection.send(new Request(statement, null));
        awaitsReply = true;
    }

    private void prepare() {
        awaitReply();
        if (!created) {
            IntermediateTable.create(connection, layout);
            created = true;
        }
    }

    private void awaitReply() {
        if (awaitsReply) {
            awaitsReply = false;
            connection.read();
        }
    }

    @Override
    public void close() {
        memory.close();
        spool.close();
    }
}
