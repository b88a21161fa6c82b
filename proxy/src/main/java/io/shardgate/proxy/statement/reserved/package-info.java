/** What a session keeps on a shard's connection, which is then its own: temporary tables and named locks. */
@NullMarked
package io.shardgate.proxy.statement.reserved;

import org.jspecify.annotations.NullMarked;
