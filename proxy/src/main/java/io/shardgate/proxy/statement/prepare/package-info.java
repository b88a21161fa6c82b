/** Prepared statements, of the protocol and of SQL's PREPARE. */
@NullMarked
package io.shardgate.proxy.statement.prepare;

import org.jspecify.annotations.NullMarked;
