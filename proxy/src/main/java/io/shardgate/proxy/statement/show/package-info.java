/** SHOW and DESCRIBE, answered in terms of keyspaces and the proxy instead of shards and servers. */
@NullMarked
package io.shardgate.proxy.statement.show;

import org.jspecify.annotations.NullMarked;
