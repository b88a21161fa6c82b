package io.shardgate.proxy.cluster.membership;

import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * A request that every proxy hold back some work.
 *
 * @param kind selects the {@link Handler} that enforces the hold
 * @param names what is held, in terms that the handler understands
 */
public record Hold(String kind, List<String> names) {
    public Hold {
        names = List.copyOf(names);
    }

    /** Enforces the holds of one kind on this proxy. */
    public interface Handler {
        /**
         * Starts holding back new work. Must neither block nor call {@link Membership}.
         *
         * @param own whether this proxy asked for the hold; the argument is then the instance that it passed
         */
        Enforcement begin(Hold hold, boolean own);
    }

    /**
     * A hold in force on this proxy.
     *
     * @param drained completes when the work that the hold must wait for has ended on this proxy
     * @param release ends the hold on this proxy, drained or not, and must not block
     */
    public record Enforcement(CompletableFuture<?> drained, Runnable release) {}

    /** The owner's handle on a hold that every proxy honours. */
    public interface Granted extends AutoCloseable {
        /** Whether every proxy has honoured the hold until now. May ask the home, and is false if that fails. */
        boolean lasted();

        /** Never blocks. The other proxies release the hold when they next poll the home. */
        @Override
        void close();
    }
}
