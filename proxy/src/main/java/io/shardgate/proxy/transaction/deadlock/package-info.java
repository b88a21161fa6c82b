/** Finds the deadlocks that no single server can see. */
@NullMarked
package io.shardgate.proxy.transaction.deadlock;

import org.jspecify.annotations.NullMarked;
