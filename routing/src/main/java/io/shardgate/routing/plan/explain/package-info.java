/** Prints plans for people. */
@NullMarked
package io.shardgate.routing.plan.explain;

import org.jspecify.annotations.NullMarked;
