/** SHOW and DESCRIBE, which tell of keyspaces and of the proxy. */
@NullMarked
package io.shardgate.proxy.statement.show;

import org.jspecify.annotations.NullMarked;
