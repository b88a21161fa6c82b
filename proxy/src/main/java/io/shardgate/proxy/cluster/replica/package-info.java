/** Knows which replicas are fit to be read. */
@NullMarked
package io.shardgate.proxy.cluster.replica;

import org.jspecify.annotations.NullMarked;
