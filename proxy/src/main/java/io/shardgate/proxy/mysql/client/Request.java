package io.shardgate.proxy.mysql.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.shardgate.proxy.mysql.protocol.Parameter;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A statement for a shard. With parameters, even none, it is prepared and executed, and its rows are binary.
 *
 * @param ahead statements that run before a text query. Each has a reply that says that more follow, and the first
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

    /** Text queries, of which there must be at least one. */
    public static Request inTurn(List<byte[]> statements) {
        return new Request(statements.getLast(), null, statements.subList(0, statements.size() - 1));
    }

    /** The statement that runs first. */
    public byte[] first() {
        return ahead.isEmpty() ? sql : ahead.getFirst();
    }
}
