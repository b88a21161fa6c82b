/** Keyspace ids, the ranges of them that shards own, and the places a statement can go. */
@NullMarked
package io.shardgate.vschema.range;

import org.jspecify.annotations.NullMarked;
