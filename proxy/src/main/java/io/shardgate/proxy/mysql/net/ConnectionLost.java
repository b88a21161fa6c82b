package io.shardgate.proxy.mysql.net;

/** A blocking read or write can't go on, because the connection has closed or run out of time. */
public final class ConnectionLost extends RuntimeException {
    private static final long serialVersionUID = 1L;

    ConnectionLost(String reason) {
        super(reason, null, true, false);
    }
}
