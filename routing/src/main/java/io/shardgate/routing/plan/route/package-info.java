/** Turns a statement's values into shards. */
@NullMarked
package io.shardgate.routing.plan.route;

import org.jspecify.annotations.NullMarked;
