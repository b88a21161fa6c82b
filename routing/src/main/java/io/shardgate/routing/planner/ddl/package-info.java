/** Reads statements that define tables, and judges what they would do to a sharded keyspace. */
@NullMarked
package io.shardgate.routing.planner.ddl;

import org.jspecify.annotations.NullMarked;
