/** The TPC-H queries on one MySQL and on shards, for their answers and their times. */
@NullMarked
package io.shardgate.integration.tpch;

import org.jspecify.annotations.NullMarked;
