/** Plans INSERT, REPLACE, UPDATE, DELETE and LOAD DATA where one shard can't simply run them. */
@NullMarked
package io.shardgate.routing.planner.write;

import org.jspecify.annotations.NullMarked;
