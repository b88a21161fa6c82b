package io.shardgate.proxy.transaction;

import io.shardgate.routing.error.SqlError;

/** An error of our own that ends the whole transaction, not only its statement. */
final class Aborted extends SqlError {
    private static final long serialVersionUID = 1L;

    Aborted(SqlError reason) {
        super(reason);
    }
}
