package io.shardgate.routing.semantics.binding;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.sql.syntax.Source;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.ColumnVindex;
import io.shardgate.vschema.Table;
import io.shardgate.vschema.TableName;
import java.util.List;
import java.util.stream.Stream;

/** What USE VINDEX and IGNORE VINDEX say about one table reference. */
public final class VindexHints {
    private VindexHints() {}

    public static boolean allow(Source.Table source, ColumnVindex vindex) {
        List<Source.VindexHint> hints = source.vindexHints();
        boolean named = names(source).anyMatch(vindex.name()::equalsIgnoreCase);
        return hints.isEmpty() || named != hints.getFirst().ignore();
    }

    static void check(Source.Table source, Table table) {
        List<Boolean> ignores = Lists.map(source.vindexHints(), Source.VindexHint::ignore);
        if (ignores.contains(true) && ignores.contains(false)) {
            throw ErrorCode.CONFLICTING_VINDEX_HINTS.error(source.exposedName());
        }
        for (String name : names(source).toList()) {
            if (table.columnVindexes().stream()
                    .noneMatch(vindex -> vindex.name().equalsIgnoreCase(name))) {
                TableName real = table.name();
                throw ErrorCode.UNKNOWN_VINDEX.error(name, real.keyspace().isEmpty() ? real.name() : real);
            }
        }
    }

    private static Stream<String> names(Source.Table source) {
        return source.vindexHints().stream().flatMap(hint -> hint.vindexes().stream());
    }
}
