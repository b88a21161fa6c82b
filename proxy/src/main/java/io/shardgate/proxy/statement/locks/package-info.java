/** LOCK TABLES. MySQL allows no XA transaction or copy under it, so the proxy keeps clients apart itself. */
@NullMarked
package io.shardgate.proxy.statement.locks;

import org.jspecify.annotations.NullMarked;
