/**
 * Lends pooled shard connections to sessions, so that each client seems to have a connection of its own.
 *
 * <p>{@code Pools} owns the pools across reloads, and {@code ShardPools} maps one topology's shards to them. {@code
 * SessionConnections} tracks, cancels and releases what one session holds. Each {@code ShardConnection} sends the
 * session's settings and other {@code QueuedStatements} in front of the next request.
 */
@NullMarked
package io.shardgate.proxy.session.connections;

import org.jspecify.annotations.NullMarked;
