package io.shardgate.proxy.mysql.server;

/** A command that a session runs on the event loop. The session must call exactly one method, on that loop. */
public interface InlineCommand {
    /** Ends the command after its whole reply is written: flushes the reply and takes the next command. */
    void finish();

    /** Runs the rest on a virtual thread, like a blocking command. */
    void continueBlocking(Runnable rest);
}
