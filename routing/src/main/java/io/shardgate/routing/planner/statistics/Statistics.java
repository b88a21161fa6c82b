package io.shardgate.routing.planner.statistics;

import io.shardgate.routing.plan.route.Route;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.vschema.TableName;

/** Estimates for choosing between plans that give the same answer. Its methods may block. */
public interface Statistics {
    TableStatistics of(TableName table);

    /**
     * About how many of a table's rows, over all shards, meet a condition with the current statement's values.
     *
     * @param alias the name by which the condition may qualify the table's columns
     * @param route the shards that can hold such rows
     */
    double matchingRows(TableName table, String alias, Route route, SqlTemplate condition);
}
