/** Knows whether each server answers and takes writes. */
@NullMarked
package io.shardgate.proxy.cluster.health;

import org.jspecify.annotations.NullMarked;
