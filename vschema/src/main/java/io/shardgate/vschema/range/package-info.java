/** Keyspace ids, the key ranges that shards own, and the destinations that statements are routed to. */
@NullMarked
package io.shardgate.vschema.range;

import org.jspecify.annotations.NullMarked;
