/** Connections to the shards' MySQL servers, and their pools. */
@NullMarked
package io.shardgate.proxy.backend;

import org.jspecify.annotations.NullMarked;
