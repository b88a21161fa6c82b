package io.shardgate.proxy.cluster.schema;

import io.shardgate.routing.semantics.catalog.TableSchema;
import io.shardgate.vschema.TableName;
import java.util.Map;
import java.util.Set;

/** What one shard's database holds, in keyspace names, so that equal shards give equal values. */
public record KeyspaceSchema(Map<TableName, TableSchema> tables, Set<String> functions) {}
