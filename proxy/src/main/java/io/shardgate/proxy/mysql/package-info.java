/** The MySQL wire protocol: packets, the server that clients see, and the client that talks to shards. */
@NullMarked
package io.shardgate.proxy.mysql;

import org.jspecify.annotations.NullMarked;
