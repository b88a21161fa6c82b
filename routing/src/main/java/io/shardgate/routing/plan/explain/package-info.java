/** Prints plans for EXPLAIN. */
@NullMarked
package io.shardgate.routing.plan.explain;

import org.jspecify.annotations.NullMarked;
