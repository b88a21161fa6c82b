package io.shardgate.proxy.execution.rows;

import io.shardgate.vschema.key.Value;

/** A value in a key column: an ASCII literal that compares equal to it in SQL, and the value as a vindex takes it. */
public record KeyLiteral(String sql, Value value) {
    public static final KeyLiteral NULL = new KeyLiteral("NULL", new Value.Null());
}
