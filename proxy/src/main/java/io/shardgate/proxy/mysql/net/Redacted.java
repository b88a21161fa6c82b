package io.shardgate.proxy.mysql.net;

import io.shardgate.routing.error.SqlError;

/** A failure as the log may show it. Its message may quote a client's values, so only its kind and place are kept. */
public final class Redacted extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public Redacted(Throwable failure) {
        super(
                failure.getClass().getName() + (failure instanceof SqlError error ? " " + error.code() : ""),
                failure.getCause() == null ? null : new Redacted(failure.getCause()));
        setStackTrace(failure.getStackTrace());
    }
}
