package io.shardgate.proxy.control;

import io.shardgate.routing.catalog.TableSchema;
import io.shardgate.vschema.TableName;
import java.util.Map;
import java.util.Set;

/** What one shard's database holds, in keyspace names, so that equal shards give equal values. */
record KeyspaceSchema(Map<TableName, TableSchema> tables, Set<String> functions) {}
