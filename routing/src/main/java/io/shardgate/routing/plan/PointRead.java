package io.shardgate.routing.plan;

import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.syntax.Span;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A read of at most one row by a unique key, whose result depends on that row alone. Several can share one query.
 *
 * @param select the statement up to the end of its select list
 * @param from the FROM and WHERE clauses, with TRUE in place of the key's conditions
 * @param limit the token index of the LIMIT's count, if any
 */
public record PointRead(
        SqlTemplate select,
        SqlTemplate from,
        List<KeyPart> key,
        @Nullable Integer limit) {
    /** {@code column} is SQL, and {@code value} the constant that it must equal. */
    public record KeyPart(String column, ValueKind kind, Span value) {}

    /** Integers compare without a collation, so the proxy can itself match each returned row to its read. */
    public boolean hasIntegerKey() {
        for (KeyPart part : key) {
            if (part.kind() != ValueKind.INTEGER) {
                return false;
            }
        }
        return true;
    }
}
