/** Chooses the cheapest tier that answers a statement exactly, and caches the plan by the statement's shape. */
@NullMarked
package io.shardgate.routing.planner;

import org.jspecify.annotations.NullMarked;
