package io.shardgate.proxy.execution;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.shard.Lease;
import io.shardgate.routing.splice.SqlTemplate;
import java.util.regex.Pattern;

/** Reads a table's definition in a form that is equal on shards that agree. */
public final class ShownDefinition {
    private static final Pattern NEXT_ID = Pattern.compile(" AUTO_INCREMENT=\\d+");

    private ShownDefinition() {}

    /** One character for each byte. */
    public static String of(Lease lease, String table) {
        byte[] text = requireNonNull(
                lease.query("SHOW CREATE TABLE " + SqlTemplate.quote(table)).getFirst()[1]);
        return NEXT_ID.matcher(new String(text, ISO_8859_1)).replaceFirst("");
    }
}
