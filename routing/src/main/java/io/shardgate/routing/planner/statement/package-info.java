/** Reads the statements that the proxy acts on itself, most of which JSqlParser doesn't know. */
@NullMarked
package io.shardgate.routing.planner.statement;

import org.jspecify.annotations.NullMarked;
