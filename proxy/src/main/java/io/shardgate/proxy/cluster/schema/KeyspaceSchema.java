package io.shardgate.proxy.cluster.schema;

import io.shardgate.routing.semantics.catalog.TableSchema;
import io.shardgate.vschema.TableName;
import java.util.Map;
import java.util.Set;

/** One shard's tables and functions. Names use keyspaces, not databases, so identical shards give equal values. */
public record KeyspaceSchema(Map<TableName, TableSchema> tables, Set<String> functions) {}
