/** What the planner knows of the data: the vschema, and the tables as the shards define them. */
@NullMarked
package io.shardgate.routing.semantics.catalog;

import org.jspecify.annotations.NullMarked;
