/** Sends point reads that wait for the same shard as one query. */
@NullMarked
package io.shardgate.proxy.handler.batching;

import org.jspecify.annotations.NullMarked;
