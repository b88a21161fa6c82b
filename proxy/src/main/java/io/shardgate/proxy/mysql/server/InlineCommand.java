package io.shardgate.proxy.mysql.server;

/** A command that a session runs on the event loop. The session must end it once, on that loop. */
public interface InlineCommand {
    /** Sends what has been written so far, and returns false if the client is falling behind. */
    boolean flush();

    /** Runs the action as soon as the client has caught up or is gone. */
    void whenWritable(Runnable action);

    /** Ends the command after its whole reply is written: flushes the reply and takes the next command. */
    void finish();

    /** Ends the command by running the rest on a virtual thread, like a blocking command. */
    void continueBlocking(Runnable rest);
}
