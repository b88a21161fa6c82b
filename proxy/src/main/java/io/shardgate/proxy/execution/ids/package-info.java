/** Generates ids for tables that span shards, from AUTO_INCREMENT counters and from Vitess's sequence tables. */
@NullMarked
package io.shardgate.proxy.execution.ids;

import org.jspecify.annotations.NullMarked;
