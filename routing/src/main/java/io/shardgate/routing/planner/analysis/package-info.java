/**
 * Works out where a statement's rows are. {@code BoundStatement} holds the results. {@code Restrictions} turns
 * conditions into routes, {@code Equalities} carries them across joins, and {@code Colocation} decides whether each
 * shard can compute its part alone. {@code Combining} then plans how the proxy merges those parts.
 */
@NullMarked
package io.shardgate.routing.planner.analysis;

import org.jspecify.annotations.NullMarked;
