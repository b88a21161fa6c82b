/** Moves rows between shards, unchanged, through temporary tables. */
@NullMarked
package io.shardgate.proxy.execution.exchange;

import org.jspecify.annotations.NullMarked;
