package io.shardgate.routing.semantics.binding;

import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.sql.syntax.Query;
import io.shardgate.routing.sql.syntax.Source;
import io.shardgate.routing.sql.syntax.Span;
import java.util.List;

/** A query used as a relation: a derived table, one reference to a CTE, or a subquery in an expression. */
public final class QueryTable extends Relation {
    private final BoundQuery query;
    private final Span span;
    private final Origin origin;

    public sealed interface Origin {}

    public record Derived(Source.Derived source) implements Origin {}

    public record Common(Source.Table source, Query.CommonTable definition) implements Origin {}

    public record Subquery(Expr.Subquery expr) implements Origin {}

    QueryTable(String name, List<String> renamed, BoundQuery query, Span span, Origin origin) {
        // Ignore a column list of the wrong length: MySQL will report that error.
        super(name, renamed.size() == query.columnNames().size() ? renamed : query.columnNames());
        this.query = query;
        this.span = span;
        this.origin = origin;
    }

    public BoundQuery query() {
        return query;
    }

    /** The tokens of this reference, including its alias. */
    public Span span() {
        return span;
    }

    public Origin origin() {
        return origin;
    }

    public boolean isSubquery(Expr.Use use) {
        return origin instanceof Subquery(Expr.Subquery expr) && expr.use() == use;
    }
}
