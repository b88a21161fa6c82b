/**
 * The MySQL client that talks to shards, and its pools.
 *
 * <p>A {@code ShardPool} lends {@code BackendConnection}s to one database. All pools on a server queue in one {@code
 * ServerShare}, which keeps them within an {@code Allowance} of max_connections. A reply is either read by a blocking
 * thread ({@code Reply}) or streamed on the event loop ({@code Relay}). Below both, {@code Pipeline} adds the pings
 * with which {@code Liveness} detects dead links.
 */
@NullMarked
package io.shardgate.proxy.mysql.client;

import org.jspecify.annotations.NullMarked;
