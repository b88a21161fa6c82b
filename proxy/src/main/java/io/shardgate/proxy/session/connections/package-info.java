/** Pooled connections to shards, made to look to each client like its own. */
@NullMarked
package io.shardgate.proxy.session.connections;

import org.jspecify.annotations.NullMarked;
