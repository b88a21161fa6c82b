/** EXPLAIN and VEXPLAIN. */
@NullMarked
package io.shardgate.proxy.explain;

import org.jspecify.annotations.NullMarked;
