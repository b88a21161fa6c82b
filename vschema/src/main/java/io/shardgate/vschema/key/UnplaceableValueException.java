package io.shardgate.vschema.key;

/** A row has no keyspace id. The message names the vindex and the reason, but never the value. */
public final class UnplaceableValueException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    UnplaceableValueException(String message) {
        super(message);
    }
}
