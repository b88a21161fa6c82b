package io.shardgate.proxy.execution.lookup;

import io.shardgate.vschema.key.Value;
import io.shardgate.vschema.range.KeyspaceId;
import java.util.List;

/** What a row means to a lookup vindex: its stored values of the vindex's columns, and where it is. */
public record LookupEntry(List<Cell> from, KeyspaceId keyspaceId) {
    /** One value, and SQL that spells it exactly. */
    public record Cell(String sql, Value value) {}
}
