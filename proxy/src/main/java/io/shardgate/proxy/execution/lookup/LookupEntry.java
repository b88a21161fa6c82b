package io.shardgate.proxy.execution.lookup;

import io.shardgate.proxy.execution.rows.KeyLiteral;
import io.shardgate.vschema.range.KeyspaceId;
import java.util.List;

/** What a row means to a lookup vindex: its stored values of the vindex's columns, and where it is. */
public record LookupEntry(List<KeyLiteral> from, KeyspaceId keyspaceId) {}
