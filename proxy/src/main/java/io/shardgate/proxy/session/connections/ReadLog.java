package io.shardgate.proxy.session.connections;

import static java.util.Objects.requireNonNull;

import com.dynatrace.hash4j.hashing.Hasher64;
import com.dynatrace.hash4j.hashing.Hashing;
import io.shardgate.proxy.mysql.client.Request;
import io.shardgate.proxy.mysql.protocol.Parameter;
import io.shardgate.proxy.session.state.Settings;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** The queries that a transaction has run on one snapshot, with a hash of their rows, so that they can be repeated. */
public final class ReadLog {
    private static final int MOST_READS = 1000;
    private static final int MOST_BYTES = 1 << 20;
    private static final Hasher64 HASHER = Hashing.xxh3_64();

    private final List<Read> reads = new ArrayList<>();
    private final boolean withinStatement;
    private long bytes;
    private long hash;
    private boolean repeatable = true;

    private record Read(Request request, Settings settings, long hashBefore) {}

    /** @param withinStatement whether it is repeated before its statement ends, while its temporary tables still exist */
    public ReadLog(boolean withinStatement) {
        this.withinStatement = withinStatement;
    }

    public boolean isRepeatable() {
        return repeatable;
    }

    /** For a statement with side effects. */
    public void markUnrepeatable() {
        repeatable = false;
        reads.clear();
    }

    public void dropLast() {
        if (!reads.isEmpty()) {
            hash = reads.removeLast().hashBefore();
        }
    }

    /** Runs each log's queries on its connection, all shards at once. Returns whether every query gave the same rows. */
    public static boolean giveSameRows(Map<ShardConnection, ReadLog> logs) {
        Map<ShardConnection, ReadLog> repeats = new HashMap<>();
        logs.keySet().forEach(connection -> repeats.put(connection, new ReadLog(false)));
        int longest =
                logs.values().stream().mapToInt(log -> log.reads.size()).max().orElse(0);
        for (int index = 0; index < longest; index++) {
            List<ShardConnection> asked = new ArrayList<>();
            for (Map.Entry<ShardConnection, ReadLog> log : logs.entrySet()) {
                if (index < log.getValue().reads.size()) {
                    Read read = log.getValue().reads.get(index);
                    log.getKey().repeat(read.request(), read.settings(), requireNonNull(repeats.get(log.getKey())));
                    asked.add(log.getKey());
                }
            }
            asked.forEach(connection -> connection.read().drain());
        }
        return logs.entrySet().stream()
                .allMatch(log -> requireNonNull(repeats.get(log.getKey())).hash == log.getValue().hash);
    }

    void sent(Request request, Settings settings) {
        if (bytes > MOST_BYTES || reads.size() > MOST_READS) {
            markUnrepeatable();
        } else if (repeatable) {
            reads.add(new Read(request, settings, hash));
            bytes += sizeOf(request);
        }
    }

    /** The last request was no query. It may have written something, and must never be repeated. */
    void answeredWithoutRows() {
        if (withinStatement && repeatable) {
            bytes -= sizeOf(reads.removeLast().request());
        } else {
            markUnrepeatable();
        }
    }

    void usesTemporaryTable() {
        if (!withinStatement) {
            markUnrepeatable();
        }
    }

    private static long sizeOf(Request request) {
        return request.sql().length + Parameter.bytes(Objects.requireNonNullElse(request.parameters(), List.of()));
    }

    /** A sum, as rows may come in another order. The query's number counts, so that two queries can't swap rows. */
    void received(byte[] row) {
        if (repeatable) {
            hash += HASHER.hashLongLongToLong(HASHER.hashBytesToLong(row), reads.size());
        }
    }
}
