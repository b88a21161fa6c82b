/** Atomic commit, recovery, snapshots and deadlocks. */
@NullMarked
package io.shardgate.integration.transaction;

import org.jspecify.annotations.NullMarked;
