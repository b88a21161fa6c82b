/** Prints plans for people. */
@NullMarked
package io.shardgate.routing.explain;

import org.jspecify.annotations.NullMarked;
