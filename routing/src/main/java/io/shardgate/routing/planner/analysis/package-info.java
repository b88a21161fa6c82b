/** Works out where a statement's rows are: which shards can matter, and whether its tables line up. */
@NullMarked
package io.shardgate.routing.planner.analysis;

import org.jspecify.annotations.NullMarked;
