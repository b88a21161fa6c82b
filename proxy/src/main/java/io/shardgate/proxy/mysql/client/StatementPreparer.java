package io.shardgate.proxy.mysql.client;

import io.shardgate.proxy.mysql.protocol.ColumnDefinition;
import io.shardgate.proxy.mysql.protocol.Command;
import io.shardgate.proxy.mysql.protocol.ErrPacket;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.mysql.protocol.PayloadReader;
import io.shardgate.proxy.mysql.protocol.StatementDescription;
import io.shardgate.routing.error.SqlError;
import java.util.ArrayList;
import java.util.List;

/** Sends COM_STMT_PREPARE, reads its reply, and adds the statement to the connection's cache. */
final class StatementPreparer {
    private StatementPreparer() {}

    static StatementDescription prepare(BackendConnection connection, byte[] sql, StatementCache cache) {
        connection.transmit(Command.encode(Command.STATEMENT_PREPARE, sql));
        // MySQL may send fewer parameter definitions than it announces, so the reply to a ping marks their end.
        connection.transmit(new byte[] {Command.PING});
        byte[] first = connection.receive();
        if (ErrPacket.matches(first)) {
            SqlError failure = connection.failure(first);
            if (connection.isOpen()) {
                connection.receive();
            }
            throw failure;
        }
        PayloadReader header = new PayloadReader(first).skip(1);
        int id = header.int4();
        int columnCount = header.int2();
        int parameterCount = header.int2();
        int warnings = header.skip(1).int2();
        List<ColumnDefinition> definitions = new ArrayList<>();
        for (byte[] next = connection.receive(); next[0] != OkPacket.HEADER; next = connection.receive()) {
            if (ErrPacket.matches(next)) {
                throw connection.lose(connection.failure(next).getMessage());
            }
            definitions.add(ColumnDefinition.decode(next));
        }
        StatementDescription description = StatementDescription.of(definitions, parameterCount, columnCount, warnings);
        cache.add(sql, id, description.parameters());
        return description;
    }
}
