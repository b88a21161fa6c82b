/** Statements that assign a session's system and user variables. */
@NullMarked
package io.shardgate.proxy.statement.set;

import org.jspecify.annotations.NullMarked;
