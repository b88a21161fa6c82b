/** The id counters on the cluster's home, sequence tables, and what the shards know of the ids in use. */
@NullMarked
package io.shardgate.proxy.cluster.ids;

import org.jspecify.annotations.NullMarked;
