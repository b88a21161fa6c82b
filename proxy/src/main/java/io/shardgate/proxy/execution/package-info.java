/** Runs plans on the shards, as straight-line code on virtual threads. */
@NullMarked
package io.shardgate.proxy.execution;

import org.jspecify.annotations.NullMarked;
