package io.shardgate.proxy.frontend;

/** Lets a session end a client's connection. Any thread may call it. */
public interface ConnectionControl {
    /** For a session of the program's own. */
    ConnectionControl NONE = new ConnectionControl() {
        @Override
        public void close() {}

        @Override
        public void closeAfterCommand() {}
    };

    void close();

    /** Hangs up once the running command's answer is out. */
    void closeAfterCommand();
}
