package io.shardgate.proxy.support.memory;

import io.shardgate.routing.error.SqlError;

/** The work would fit the heap, if others didn't hold so much of it now. */
final class HeapInUse extends SqlError {
    private static final long serialVersionUID = 1L;

    HeapInUse(SqlError reason) {
        super(reason);
    }
}
