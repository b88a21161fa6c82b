package io.shardgate.vschema.key;

import io.shardgate.vschema.vindex.Key;
import org.jspecify.annotations.Nullable;

/** A column whose literals the proxy can't interpret, so they never route a statement. */
interface UnreadColumn extends KeyColumn {
    @Override
    default @Nullable Key compared(Value value) {
        return null;
    }
}
