package io.shardgate.proxy.backend;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.shardgate.proxy.protocol.Parameter;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A statement for a shard. With parameters, even none, it is prepared and executed, and its rows are binary. */
public record Request(byte[] sql, @Nullable List<Parameter> parameters) {
    /** A text query, for a connection whose client character set is UTF-8, or SQL that is all ASCII. */
    public static Request text(String sql) {
        return new Request(sql.getBytes(UTF_8), null);
    }
}
