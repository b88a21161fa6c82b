/** Two-phase commit as the servers hold it: XA ids, the commit log, prepared branches and lock waits. */
@NullMarked
package io.shardgate.proxy.cluster.xa;

import org.jspecify.annotations.NullMarked;
