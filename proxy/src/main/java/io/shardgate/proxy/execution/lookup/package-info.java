/** Reads, maintains and fills the tables of lookup vindexes, inside a transaction. */
@NullMarked
package io.shardgate.proxy.execution.lookup;

import org.jspecify.annotations.NullMarked;
