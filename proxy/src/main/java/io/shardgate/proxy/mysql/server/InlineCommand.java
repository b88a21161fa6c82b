package io.shardgate.proxy.mysql.server;

/** A command that a session runs on the event loop. It ends with one call, on that loop, of either method. */
public interface InlineCommand {
    /** The sink has the whole answer: flushes it and takes the next command. */
    void finish();

    /** Runs the rest on a virtual thread, like a blocking command. */
    void continueBlocking(Runnable rest);
}
