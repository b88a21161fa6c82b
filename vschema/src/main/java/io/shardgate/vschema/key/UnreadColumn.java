package io.shardgate.vschema.key;

import io.shardgate.vschema.vindex.Key;
import org.jspecify.annotations.Nullable;

/** A column whose literals only MySQL can read. */
interface UnreadColumn extends KeyColumn {
    @Override
    default @Nullable Key compared(Value value) {
        return null;
    }

    @Override
    default @Nullable Key inserted(Value value) {
        return null;
    }
}
