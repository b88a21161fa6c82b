/** Runs writes across shards as one statement, and keeps ids, lookup vindexes and unique keys in step. */
@NullMarked
package io.shardgate.proxy.execution.write;

import org.jspecify.annotations.NullMarked;
