package io.shardgate.proxy.execution.lookup;

import io.shardgate.proxy.execution.rows.KeyLiteral;
import io.shardgate.vschema.range.KeyspaceId;
import java.util.List;

/** One entry of a lookup vindex: a row's values in the vindex's columns, and the row's keyspace id. */
public record LookupEntry(List<KeyLiteral> from, KeyspaceId keyspaceId) {}
