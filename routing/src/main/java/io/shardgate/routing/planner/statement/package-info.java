/** Classifies statements, and parses those that the proxy handles itself. {@code StatementReader} is the entry. */
@NullMarked
package io.shardgate.routing.planner.statement;

import org.jspecify.annotations.NullMarked;
