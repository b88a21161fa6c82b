/** Measures replication lag with heartbeats, and picks the replicas that may take reads. */
@NullMarked
package io.shardgate.proxy.cluster.replica;

import org.jspecify.annotations.NullMarked;
