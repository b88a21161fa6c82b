/** Statements that assign a session's system and user variables. */
@NullMarked
package io.shardgate.proxy.variables;

import org.jspecify.annotations.NullMarked;
