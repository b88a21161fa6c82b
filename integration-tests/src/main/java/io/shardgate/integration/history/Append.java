package io.shardgate.integration.history;

import java.util.Set;

/**
 * A transaction that appends its id to each of the lists.
 *
 * @param proxy the run of a proxy's process that took the transaction
 * @param sent the time just before the client sent the statement that commits
 * @param answered the time just after that statement ended
 */
public record Append(long id, Set<Long> lists, int proxy, long sent, long answered, Outcome outcome) {
    public enum Outcome {
        ACKNOWLEDGED,
        REFUSED,
        UNKNOWN
    }

    boolean wasAcknowledgedBefore(long time) {
        return outcome == Outcome.ACKNOWLEDGED && answered < time;
    }
}
