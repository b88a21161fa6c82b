/**
 * LOCK TABLES, which the proxy emulates because MySQL allows no XA transaction under it. {@code TableGate} excludes
 * this proxy's other sessions, and {@code ShardLocks} holds the locks that other proxies see.
 */
@NullMarked
package io.shardgate.proxy.statement.locks;

import org.jspecify.annotations.NullMarked;
