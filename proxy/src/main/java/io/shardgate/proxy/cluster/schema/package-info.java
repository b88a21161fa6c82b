/** Reads the shards' definitions into the catalog, and samples their rows. */
@NullMarked
package io.shardgate.proxy.cluster.schema;

import org.jspecify.annotations.NullMarked;
