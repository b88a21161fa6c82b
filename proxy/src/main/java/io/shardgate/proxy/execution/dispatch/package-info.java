/** Hands a planned statement to the tier that runs it: one shard, a scatter, an exchange or a write. */
@NullMarked
package io.shardgate.proxy.execution.dispatch;

import org.jspecify.annotations.NullMarked;
