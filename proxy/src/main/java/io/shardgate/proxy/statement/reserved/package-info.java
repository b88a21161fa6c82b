/**
 * Session state that lives on a shard connection and so reserves it: {@code TemporaryTables}, {@code NamedLocks}, and
 * whatever stored code leaves ({@code HiddenState}). {@code ReservedConnections} tracks the reasons for each shard.
 */
@NullMarked
package io.shardgate.proxy.statement.reserved;

import org.jspecify.annotations.NullMarked;
