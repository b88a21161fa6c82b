/**
 * Runs DDL for tables and views on all their shards.
 *
 * <p>{@code Definitions} drives the steps: {@code DryRun} learns the new definition, {@code UniqueKeys} looks for
 * cross-shard duplicates, {@code SchemaChange} applies the DDL, and {@code Dependents} updates ids and lookups.
 */
@NullMarked
package io.shardgate.proxy.statement.ddl;

import org.jspecify.annotations.NullMarked;
