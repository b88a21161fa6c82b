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

/** The holes in a plan's SQL templates, which are filled for each execution. */
public final class Placeholders {
    private Placeholders() {}

    /** The items of an IN list that route to the shard, in parentheses. */
    public record ShardValues(Route.Listing route) implements SqlTemplate.Hole {
        /** If the route comes from an IN list, replaces that list so that each shard gets only its own values. */
        public static void splitList(Route route, Splice splice) {
            if (route instanceof Route.Listing values) {
                values.splittableList().ifPresent(list -> splice.replace(list, new ShardValues(values)));
            }
        }
    }

    /** The rows of an INSERT that belong on the shard. */
    public record ShardRows() implements SqlTemplate.Hole {}

    /** A dynamic filter, {@code column IN (keys)}. With a route, each shard gets only the keys that it can hold. */
    public record KeyFilter(String column, String fetch, Narrowed.@Nullable ByFetchedKeys route)
            implements SqlTemplate.Hole {}

    /** The select list of an exchange's fragment. The executor wraps each item so that its value arrives exactly. */
    public record Cells(List<SqlTemplate> items) implements SqlTemplate.Hole {}

    /** Where an exchange's fragment gets a LIMIT, so that the session's sql_select_limit can't truncate it. */
    public record AllRows() implements SqlTemplate.Hole {}

    /** A LIMIT's offset plus its count, as any one shard may hold all those rows. */
    public record RowsThrough(Query.Limit limit) implements SqlTemplate.Hole {}

    /**
     * A value of the client's session that a pooled connection doesn't have, such as LAST_INSERT_ID().
     *
     * @param bare whether to write a plain literal, which can route; otherwise a cast keeps the value's type
     */
    public record SessionValue(SessionItem item, boolean bare) implements SqlTemplate.Hole {}

    /** Writes no SQL. It records that the derived table {@code alias} stands for a view or system table. */
    public record Origin(String alias, String schema, String table) implements SqlTemplate.Hole {}

    /** The branches of a CASE that maps the id of a shard connection that holds named locks to its client's id. */
    public record LockHolders() implements SqlTemplate.Hole {}

    /**
     * A query that gives the rows of a system table. Names are in upper case.
     *
     * @param mentioned the column names that the statement mentions; null if all columns are needed
     * @param filters conditions of the statement, by which rows may be left out early
     */
    public record SystemRows(
            String schema, String table, @Nullable Set<String> mentioned, List<Filter> filters)
            implements SqlTemplate.Hole {
        /** {@code column = value} or {@code column LIKE value}. The column may belong to another table. */
        public record Filter(String column, boolean like, Span value) {}

        public boolean needs(String column) {
            return mentioned == null || mentioned.contains(column);
        }
    }
}
