/** Tracks the triggers on the shards, which could change rows after the proxy has placed them. */
@NullMarked
package io.shardgate.proxy.cluster.trigger;

import org.jspecify.annotations.NullMarked;
