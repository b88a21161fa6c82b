/**
 * Maps SQL values to keyspace ids, so that values that are equal in MySQL reach the same shard. {@code KeyMapper} is
 * the entry point. A {@code KeyColumn} for each column type turns values into canonical keys for the vindex function.
 */
@NullMarked
package io.shardgate.vschema.key;

import org.jspecify.annotations.NullMarked;
