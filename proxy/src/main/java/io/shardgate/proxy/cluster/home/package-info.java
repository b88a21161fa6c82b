/** The replica set on which a cluster keeps its topology, members and counters. */
@NullMarked
package io.shardgate.proxy.cluster.home;

import org.jspecify.annotations.NullMarked;
