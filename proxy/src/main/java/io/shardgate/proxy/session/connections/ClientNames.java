package io.shardgate.proxy.session.connections;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.shardgate.proxy.mysql.protocol.ColumnDefinition;
import io.shardgate.proxy.mysql.protocol.ErrPacket;
import io.shardgate.proxy.mysql.protocol.ServerError;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Rewrites a shard's database name to its keyspace's name in column definitions, errors and warnings. */
public final class ClientNames {
    /** Errors that quote the client's data or SQL, such as "Duplicate entry". Their text must not be rewritten. */
    private static final Set<Integer> QUOTING_VALUES = Set.of(1062, 1064, 1292, 1366, 1367, 1411, 1525, 1644);

    private final String database;
    private final byte[] databaseBytes;
    private final byte[] keyspaceBytes;
    private final Pattern mention;

    ClientNames(String database, String keyspace) {
        this.database = database;
        this.databaseBytes = database.getBytes(UTF_8);
        this.keyspaceBytes = keyspace.getBytes(UTF_8);
        this.mention =
                Pattern.compile("(?<=['`,(/ ])" + Pattern.quote(new String(databaseBytes, ISO_8859_1)) + "(?=[.'`/])");
    }

    String database() {
        return database;
    }

    public List<ColumnDefinition> columns(List<ColumnDefinition> columns) {
        List<ColumnDefinition> renamed = new ArrayList<>(columns.size());
        for (ColumnDefinition column : columns) {
            renamed.add(Arrays.equals(column.schema(), databaseBytes) ? column.withSchema(keyspaceBytes) : column);
        }
        return renamed;
    }

    /** Rewrites {@code database.table} to {@code keyspace.table} in a text row, such as a row of CHECK TABLE. */
    public byte[] @Nullable [] cells(byte[] @Nullable [] cells) {
        Pattern qualifier =
                Pattern.compile("(?<![\\w$])" + Pattern.quote(new String(databaseBytes, ISO_8859_1)) + "(?=`?\\.)");
        String keyspace = Matcher.quoteReplacement(new String(keyspaceBytes, ISO_8859_1));
        return Arrays.stream(cells)
                .map(cell -> cell == null
                        ? null
                        : qualifier
                                .matcher(new String(cell, ISO_8859_1))
                                .replaceAll(keyspace)
                                .getBytes(ISO_8859_1))
                .toArray(byte[][]::new);
    }

    ServerError error(ServerError error) {
        ErrPacket packet = error.packet();
        byte[] message = message(packet.code(), packet.message()).getBytes(ISO_8859_1);
        return new ServerError(new ErrPacket(packet.code(), packet.sqlState(), message), error.shard());
    }

    /** Returns the rewritten message as ISO-8859-1, so that its bytes survive in any character set. */
    String message(int code, byte[] message) {
        String text = new String(message, ISO_8859_1);
        return QUOTING_VALUES.contains(code)
                ? text
                : mention.matcher(text).replaceAll(Matcher.quoteReplacement(new String(keyspaceBytes, ISO_8859_1)));
    }
}
