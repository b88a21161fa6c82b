package io.shardgate.proxy.support.memory;

import io.shardgate.routing.error.SqlError;

/** An out-of-memory refusal that is worth retrying: the work would fit if other holders released their memory. */
final class HeapInUse extends SqlError {
    private static final long serialVersionUID = 1L;

    HeapInUse(SqlError reason) {
        super(reason);
    }
}
