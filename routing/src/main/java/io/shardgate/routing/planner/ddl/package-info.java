/** Parses DDL, plans it for each shard, and refuses changes that a sharded keyspace could not hold. */
@NullMarked
package io.shardgate.routing.planner.ddl;

import org.jspecify.annotations.NullMarked;
