/** Connections to the shards' MySQL servers, and their pools. */
@NullMarked
package io.shardgate.proxy.mysql.client;

import org.jspecify.annotations.NullMarked;
