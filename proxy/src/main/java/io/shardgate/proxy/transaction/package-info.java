/** Holds a session's connections for a statement or a transaction, and commits on them. */
@NullMarked
package io.shardgate.proxy.transaction;

import org.jspecify.annotations.NullMarked;
