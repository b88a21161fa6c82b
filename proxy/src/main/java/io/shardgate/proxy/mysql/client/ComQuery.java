package io.shardgate.proxy.mysql.client;

import io.shardgate.proxy.mysql.protocol.Command;
import io.shardgate.proxy.mysql.protocol.PayloadWriter;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/**
 * One COM_QUERY packet. Statements share a packet only if none contains a semicolon byte, even in a string. MySQL
 * splits only at semicolons, so under any sql_mode or character set it can't find an extra statement.
 *
 * @param joined whether it has several statements, and so needs the connection's multi-statement option
 */
record ComQuery(byte[] payload, boolean joined) {
    private static final byte SEMICOLON = ';';

    /** Packs the request's statements, in order, into as few packets as possible. */
    static Deque<ComQuery> carrying(Request request) {
        List<byte[]> statements = new ArrayList<>(request.ahead());
        statements.add(request.sql());
        Deque<ComQuery> queries = new ArrayDeque<>(1);
        int from = 0;
        for (int index = 0; index < statements.size(); index++) {
            if (hasSemicolon(statements.get(index))) {
                join(statements.subList(from, index), queries);
                join(statements.subList(index, index + 1), queries);
                from = index + 1;
            }
        }
        join(statements.subList(from, statements.size()), queries);
        return queries;
    }

    private static void join(List<byte[]> statements, Deque<ComQuery> queries) {
        int length = 0;
        for (byte[] statement : statements) {
            length += 1 + statement.length;
        }
        if (length > 0) {
            PayloadWriter payload = new PayloadWriter(length);
            for (int index = 0; index < statements.size(); index++) {
                payload.int1(index == 0 ? Command.QUERY : SEMICOLON).bytes(statements.get(index));
            }
            queries.add(new ComQuery(payload.toBytes(), statements.size() > 1));
        }
    }

    private static boolean hasSemicolon(byte[] statement) {
        for (byte each : statement) {
            if (each == SEMICOLON) {
                return true;
            }
        }
        return false;
    }
}
