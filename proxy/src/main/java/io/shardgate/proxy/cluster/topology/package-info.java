/** Which server each shard is on now. The layout that the file describes is {@code config.Topology}. */
@NullMarked
package io.shardgate.proxy.cluster.topology;

import org.jspecify.annotations.NullMarked;
