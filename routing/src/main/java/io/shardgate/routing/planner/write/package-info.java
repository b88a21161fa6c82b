/**
 * Plans INSERT, REPLACE, UPDATE, DELETE and LOAD DATA that one shard can't simply run. {@code WritePlanner} tries the
 * cheap plans first: a split INSERT ({@code Inserts}), a scatter, or the same write on every copy of a reference table
 * ({@code Replication}). {@code WorkingCopyPlanner} is the fallback, in which MySQL runs the write on temporary copies.
 * {@code WriteTargets} finds the keys and lookups that a plan must keep consistent.
 */
@NullMarked
package io.shardgate.routing.planner.write;

import org.jspecify.annotations.NullMarked;
