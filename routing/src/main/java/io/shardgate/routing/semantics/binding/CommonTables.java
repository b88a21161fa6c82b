package io.shardgate.routing.semantics.binding;

import io.shardgate.routing.sql.syntax.QualifiedName;
import io.shardgate.routing.sql.syntax.Query;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The CTEs in scope, as a chain from the last defined outwards. Each is bound once, at its first use. */
final class CommonTables {
    final Query.CommonTable definition;
    final @Nullable Scope outer;
    final @Nullable CommonTables earlier;

    @Nullable
    BoundQuery bound;

    /** The arms bound so far, while the body is being bound. The first arm names a recursive CTE's columns. */
    @Nullable
    List<Block> armsSoFar;

    private CommonTables(Query.CommonTable definition, @Nullable Scope outer, @Nullable CommonTables earlier) {
        this.definition = definition;
        this.outer = outer;
        this.earlier = earlier;
    }

    static @Nullable CommonTables extend(
            @Nullable CommonTables chain, List<Query.CommonTable> with, @Nullable Scope outer) {
        CommonTables extended = chain;
        for (Query.CommonTable definition : with) {
            extended = new CommonTables(definition, outer, extended);
        }
        return extended;
    }

    static @Nullable CommonTables find(@Nullable CommonTables chain, QualifiedName name) {
        CommonTables entry = name.keyspace() == null ? chain : null;
        while (entry != null && !entry.definition.name().equals(name.name())) {
            entry = entry.earlier;
        }
        return entry;
    }

    @Nullable
    CommonTables seenFromBody() {
        return definition.recursive() ? this : earlier;
    }
}
