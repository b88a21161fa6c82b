package io.shardgate.proxy.execution.write;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.shardgate.proxy.mysql.protocol.ErrPacket;
import io.shardgate.proxy.mysql.protocol.ServerError;
import io.shardgate.proxy.session.state.Diagnostics;
import io.shardgate.proxy.session.state.Warning;
import java.util.function.IntToLongFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Translates "at row N" in a shard's message from that shard's share of the rows to the client's statement. */
record RowNumbers(IntToLongFunction inWhole) {
    private static final Pattern AT_ROW = Pattern.compile("(?<= at row )[1-9]\\d{0,8}(?=\\.?$)");

    /** 0 for a message that names no row. */
    static int of(String message) {
        Matcher row = AT_ROW.matcher(message);
        return row.find() ? Integer.parseInt(row.group()) : 0;
    }

    Diagnostics in(Diagnostics raised) {
        return new Diagnostics(
                raised.warnings().stream()
                        .map(warning -> new Warning(warning.level(), warning.code(), in(warning.message())))
                        .toList(),
                raised.count());
    }

    ServerError in(ServerError error) {
        ErrPacket packet = error.packet();
        byte[] message = in(new String(packet.message(), ISO_8859_1)).getBytes(ISO_8859_1);
        return new ServerError(new ErrPacket(packet.code(), packet.sqlState(), message), error.shard());
    }

    private String in(String message) {
        return AT_ROW.matcher(message)
                .replaceFirst(row -> Long.toString(inWhole.applyAsLong(Integer.parseInt(row.group()))));
    }
}
