/** Finds the deadlocks that no single server can see. */
@NullMarked
package io.shardgate.proxy.deadlock;

import org.jspecify.annotations.NullMarked;
