package io.shardgate.routing.sql.syntax;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A window after OVER or in a WINDOW clause; {@code base} is the named window that it uses or extends. */
public record Window(@Nullable String base, List<Expr> partitionBy, List<Expr> orderBy) {
    public Stream<Expr> expressions() {
        return Stream.concat(partitionBy.stream(), orderBy.stream());
    }
}
