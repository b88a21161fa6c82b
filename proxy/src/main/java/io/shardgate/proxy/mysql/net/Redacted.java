package io.shardgate.proxy.mysql.net;

import io.shardgate.routing.error.SqlError;

/** An exception for the log, with only the class, code and stack trace: the message may quote a client's data. */
public final class Redacted extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public Redacted(Throwable failure) {
        super(
                failure.getClass().getName() + (failure instanceof SqlError error ? " " + error.code() : ""),
                failure.getCause() == null ? null : new Redacted(failure.getCause()));
        setStackTrace(failure.getStackTrace());
    }
}
