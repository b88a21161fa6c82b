package io.shardgate.proxy.mysql.net;

/** A blocking read or write failed because the connection closed or timed out. */
public final class ConnectionLost extends RuntimeException {
    private static final long serialVersionUID = 1L;

    ConnectionLost(String reason) {
        super(reason, null, true, false);
    }
}
