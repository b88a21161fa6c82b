/** The sidecar database {@code _shardgate}: its schema and migrations, heartbeats and row arrivals. */
@NullMarked
package io.shardgate.proxy.cluster.sidecar;

import org.jspecify.annotations.NullMarked;
