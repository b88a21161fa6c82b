/**
 * Makes shard SQL by editing the client's own text, as printing a parse tree could change its meaning. A planner
 * records edits in a {@code Splice}, which yields a {@code SqlTemplate} that {@code SqlWriter} fills for each
 * execution.
 */
@NullMarked
package io.shardgate.routing.sql.splice;

import org.jspecify.annotations.NullMarked;
