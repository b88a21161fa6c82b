/** Turns a statement's values into shards. */
@NullMarked
package io.shardgate.routing.route;

import org.jspecify.annotations.NullMarked;
