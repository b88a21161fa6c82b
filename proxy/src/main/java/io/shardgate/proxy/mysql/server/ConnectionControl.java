package io.shardgate.proxy.mysql.server;

import javax.net.ssl.SSLSession;
import org.jspecify.annotations.Nullable;

/** Lets a session inspect and close its client's connection. Any thread may call it. */
public interface ConnectionControl {
    /** For an internal session, which has no client. */
    ConnectionControl NONE = new ConnectionControl() {
        @Override
        public void close() {}

        @Override
        public void closeAfterCommand() {}
    };

    void close();

    /** Null for a connection without TLS. */
    default @Nullable SSLSession tlsSession() {
        return null;
    }

    /** Disconnects once the running command's reply has been sent. */
    void closeAfterCommand();
}
