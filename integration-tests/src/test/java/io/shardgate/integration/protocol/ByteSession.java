package io.shardgate.integration.protocol;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.rig.Endpoint;
import io.shardgate.proxy.mysql.protocol.Capability;
import io.shardgate.proxy.mysql.protocol.Command;
import io.shardgate.proxy.mysql.protocol.ErrPacket;
import io.shardgate.proxy.mysql.protocol.Greeting;
import io.shardgate.proxy.mysql.protocol.Parameter;
import io.shardgate.proxy.mysql.protocol.PayloadReader;
import io.shardgate.proxy.mysql.protocol.ReplyParser;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** A session whose statements and answers are bytes, which no driver escapes or converts. Text is a char for each. */
final class ByteSession implements AutoCloseable {
    static final String ERROR = "error ";

    private final PacketClient client;

    ByteSession(Endpoint server, String database) {
        client = new PacketClient(server, database, Capability.COMMON, Greeting.DEFAULT_COLLATION);
    }

    List<String> ask(String sql) {
        send(sql);
        return answer("");
    }

    void send(String sql) {
        client.ask(Command.encode(Command.QUERY, sql.getBytes(ISO_8859_1)), 0);
    }

    List<String> execute(String sql, List<Parameter> parameters) {
        byte[] prepared = client.ask(Command.encode(Command.STATEMENT_PREPARE, sql.getBytes(ISO_8859_1)), 1)
                .getFirst();
        assertThat(ErrPacket.matches(prepared))
                .as(new String(prepared, ISO_8859_1))
                .isFalse();
        PayloadReader header = new PayloadReader(prepared).skip(1);
        int id = header.int4();
        for (int definitions = header.int2() + header.int2(); definitions > 0; definitions--) {
            client.read();
        }
        client.ask(Parameter.encodeExecute(id, parameters), 0);
        return answer("");
    }

    /** Column names, rows, the count of affected rows, or an error's number. The file is sent if it is asked for. */
    List<String> answer(String localFile) {
        List<String> facts = new ArrayList<>();
        ReplyParser parser = new ReplyParser();
        parser.expectReply();
        while (!parser.isDone()) {
            byte[] payload = client.read();
            switch (parser.accept(payload)) {
                case COLUMNS -> parser.columns().forEach(column -> facts.add("column " + readable(column.name())));
                case ROW -> facts.add("row " + readable(payload));
                case OK -> facts.add("affected " + parser.ok().affectedRows());
                case ERROR -> facts.add(ERROR + ErrPacket.decode(payload).code());
                case LOCAL_INFILE -> client.sendFile(localFile.getBytes(ISO_8859_1));
                case METADATA, END -> {}
            }
        }
        return facts;
    }

    static String readable(byte[] bytes) {
        return new String(bytes, ISO_8859_1)
                .chars()
                .mapToObj(code -> code >= ' ' && code <= '~' ? Character.toString(code) : "<%02x>".formatted(code))
                .collect(Collectors.joining());
    }

    @Override
    public void close() {
        client.close();
    }
}
