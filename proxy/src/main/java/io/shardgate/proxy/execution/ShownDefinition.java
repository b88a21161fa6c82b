package io.shardgate.proxy.execution;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.mysql.client.Reply;
import io.shardgate.proxy.mysql.protocol.Row;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.support.Lists;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** SHOW CREATE TABLE without the AUTO_INCREMENT counter, so that the shards' definitions can be compared. */
public final class ShownDefinition {
    private static final Pattern NEXT_ID = Pattern.compile(" AUTO_INCREMENT=\\d+");

    private ShownDefinition() {}

    /** Decoded as ISO 8859-1, whatever the connection's character set. */
    public static String of(ShardConnection connection, String table) {
        return of(connection, List.of(table)).getFirst();
    }

    /** The definitions of several tables, in one round trip. */
    public static List<String> of(ShardConnection connection, List<String> tables) {
        connection.send(Lists.map(tables, table -> "SHOW CREATE TABLE " + SqlTemplate.quote(table)));
        List<String> shown = new ArrayList<>();
        while (shown.size() < tables.size()) {
            Reply.Rows rows = connection.readRows();
            byte[] text = requireNonNull(Row.textCells(requireNonNull(rows.next()), 2)[1]);
            rows.drain();
            shown.add(NEXT_ID.matcher(new String(text, ISO_8859_1)).replaceFirst(""));
        }
        return shown;
    }
}
