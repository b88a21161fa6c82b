/** Runs a write on several shards as one atomic statement, and maintains ids, lookup vindexes and unique keys. */
@NullMarked
package io.shardgate.proxy.execution.write;

import org.jspecify.annotations.NullMarked;
