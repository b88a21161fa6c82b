package io.shardgate.routing.semantics.binding;

import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.sql.syntax.Query;
import io.shardgate.routing.sql.syntax.Source;
import io.shardgate.routing.sql.syntax.Span;
import java.util.List;

/** The rows of a derived table, of one use of a common table, or of a subquery in an expression. */
public final class QueryTable extends Relation {
    private final BoundQuery query;
    private final Span span;
    private final Origin origin;

    public sealed interface Origin {}

    public record Derived(Source.Derived source) implements Origin {}

    public record Common(Source.Table source, Query.CommonTable definition) implements Origin {}

    public record Subquery(Expr.Subquery expr) implements Origin {}

    QueryTable(String name, List<String> renamed, BoundQuery query, Span span, Origin origin) {
        // A list of the wrong length is MySQL's error to report.
        super(name, renamed.size() == query.columnNames().size() ? renamed : query.columnNames());
        this.query = query;
        this.span = span;
        this.origin = origin;
    }

    public BoundQuery query() {
        return query;
    }

    /** Where it is used, with its alias. */
    public Span span() {
        return span;
    }

    public Origin origin() {
        return origin;
    }
}
