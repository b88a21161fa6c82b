/** Keeps a configuration, or a change of schema, from hiding the rows that the shards already hold. */
@NullMarked
package io.shardgate.proxy.cluster.placement;

import org.jspecify.annotations.NullMarked;
