package io.shardgate.proxy.mysql.server;

import javax.net.ssl.SSLSession;
import org.jspecify.annotations.Nullable;

/** Lets a session look at and end a client's connection. Any thread may call it. */
public interface ConnectionControl {
    /** For a session of the program's own. */
    ConnectionControl NONE = new ConnectionControl() {
        @Override
        public void close() {}

        @Override
        public void closeAfterCommand() {}
    };

    void close();

    /** Null for a connection in the clear. */
    default @Nullable SSLSession tlsSession() {
        return null;
    }

    /** Hangs up once the running command's answer is out. */
    void closeAfterCommand();
}
