/** EXPLAIN and VEXPLAIN. */
@NullMarked
package io.shardgate.proxy.statement.explain;

import org.jspecify.annotations.NullMarked;
