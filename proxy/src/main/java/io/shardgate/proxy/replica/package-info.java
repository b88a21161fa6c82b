/** Knows which replicas are fit to be read. */
@NullMarked
package io.shardgate.proxy.replica;

import org.jspecify.annotations.NullMarked;
