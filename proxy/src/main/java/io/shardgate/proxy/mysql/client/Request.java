package io.shardgate.proxy.mysql.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.shardgate.proxy.mysql.protocol.Parameter;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A statement for a shard. If {@code parameters} isn't null, it runs as a prepared statement, with binary rows.
 *
 * @param ahead statements to run before a text query. Each one's reply has SERVER_MORE_RESULTS_EXISTS, and the first
 *     error ends the request.
 */
public record Request(byte[] sql, @Nullable List<Parameter> parameters, List<byte[]> ahead) {
    public Request(byte[] sql, @Nullable List<Parameter> parameters) {
        this(sql, parameters, List.of());
    }

    /** A text query, for a connection whose client character set is UTF-8, or SQL that is all ASCII. */
    public static Request text(String sql) {
        return new Request(sql.getBytes(UTF_8), null);
    }

    /** One request that runs the text queries in order. The list must not be empty. */
    public static Request inTurn(List<byte[]> statements) {
        return new Request(statements.getLast(), null, statements.subList(0, statements.size() - 1));
    }

    /** The statement that runs first. */
    public byte[] first() {
        return ahead.isEmpty() ? sql : ahead.getFirst();
    }
}
