/** Notices servers that have stopped answering. */
@NullMarked
package io.shardgate.proxy.cluster.health;

import org.jspecify.annotations.NullMarked;
