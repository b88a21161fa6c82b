package io.shardgate.routing.semantics.binding;

import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.sql.syntax.Query;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Splits a condition at its ANDs. */
public final class Conjuncts {
    private Conjuncts() {}

    public static List<Expr> of(Query.@Nullable Clause clause) {
        return clause == null ? List.of() : of(clause.condition());
    }

    public static List<Expr> of(Expr condition) {
        return condition instanceof Expr.And and
                ? and.children().stream().flatMap(child -> of(child).stream()).toList()
                : List.of(condition);
    }
}
