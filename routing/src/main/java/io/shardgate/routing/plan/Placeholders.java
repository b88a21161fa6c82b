package io.shardgate.routing.plan;

import io.shardgate.routing.plan.route.Narrowed;
import io.shardgate.routing.plan.route.Route;
import io.shardgate.routing.sql.splice.Splice;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.syntax.Query;
import io.shardgate.routing.sql.syntax.Span;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The gaps that plans leave in their SQL. */
public final class Placeholders {
    private Placeholders() {}

    /** The items of an IN list that can be on the shard, in parentheses. */
    public record ShardValues(Route.Listing route) implements SqlTemplate.Hole {
        /** Gives each shard only its own values of the list that routes, if one does. */
        public static void splitList(Route route, Splice splice) {
            if (route instanceof Route.Listing values) {
                values.splittableList().ifPresent(list -> splice.replace(list, new ShardValues(values)));
            }
        }
    }

    /** The rows of an INSERT that belong on the shard. */
    public record ShardRows() implements SqlTemplate.Hole {}

    /** A condition that a column is among the keys which a probe found; with a route, among those of the shard. */
    public record KeyFilter(String column, String probe, Narrowed.@Nullable ByProbe route)
            implements SqlTemplate.Hole {}

    /** The select list of a fragment whose rows are moved. Execution wraps each item so that its value is exact. */
    public record Cells(List<SqlTemplate> items) implements SqlTemplate.Hole {}

    /** Where such a fragment gets a LIMIT, so that the session's sql_select_limit doesn't cut it short. */
    public record AllRows() implements SqlTemplate.Hole {}

    /** A LIMIT's offset plus its count, as any one shard may hold all those rows. */
    public record RowsThrough(Query.Limit limit) implements SqlTemplate.Hole {}

    /**
     * Something that the session knows and a pooled connection doesn't.
     *
     * @param bare whether a plain literal will do, so that it can route; otherwise its type is kept by a cast
     */
    public record SessionValue(SessionItem item, boolean bare) implements SqlTemplate.Hole {}

    /** No text, but the word that the result's columns from a derived table are those of a view or system table. */
    public record Origin(String alias, String schema, String table) implements SqlTemplate.Hole {}

    /** The branches of a CASE that turn a shard's connection id into that of the client whose named locks it holds. */
    public record LockHolders() implements SqlTemplate.Hole {}

    /**
     * A query that gives the rows of a system table. Names are in upper case.
     *
     * @param mentioned the names that a needed column may have; null if all columns are needed
     * @param filters conditions that let rows be left out
     */
    public record SystemRows(
            String schema, String table, @Nullable Set<String> mentioned, List<Filter> filters)
            implements SqlTemplate.Hole {
        /** {@code column = value}, or with LIKE. The column may be another table's. */
        public record Filter(String column, boolean like, Span value) {}

        public boolean needs(String column) {
            return mentioned == null || mentioned.contains(column);
        }
    }
}
