/** Reads and keeps up the tables of lookup vindexes, inside a session's transaction. */
@NullMarked
package io.shardgate.proxy.execution.lookup;

import org.jspecify.annotations.NullMarked;
