package io.shardgate.proxy.transaction.recovery;

import io.shardgate.proxy.cluster.xa.InnodbTransactions;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Follows the connection that prepared a branch, to tell when another may finish it. A closing connection gives its
 * branch up in several steps, and an XA COMMIT in between returns OK and commits nothing. The connection has left the
 * process list by then, but not INNODB_TRX. Times are those of {@link System#nanoTime}.
 */
final class InDoubtBranch {
    /** The time allowed for closing, when other readers keep INNODB_TRX from being refreshed. */
    private static final long CLOSING_NANOS = TimeUnit.SECONDS.toNanos(2);

    private final long owner;
    private final long takeoverNanos;
    private final long since;
    private long lastConnected;
    private @Nullable String ownersTransaction;
    private boolean listedAgain;
    private boolean awaitsListing;

    enum Step {
        WAIT,
        /** No connection is giving it up. */
        FINISH,
        /** Its owner has sat on it for too long. */
        TAKE_OVER,
        /** It is overdue, and only an attempt to finish it can tell whether the connection with its owner's id has it. */
        FINISH_OR_TAKE_OVER
    }

    InDoubtBranch(long owner, Duration takeoverAfter, long now) {
        this.owner = owner;
        takeoverNanos = takeoverAfter.toNanos();
        since = now;
        lastConnected = now;
    }

    /** {@code connected} tells whether the process list has the owner's id, which a restart may give to another. */
    Step next(InnodbTransactions reading, boolean connected, long now) {
        lastConnected = connected ? now : lastConnected;
        if (awaitsListing) {
            return Step.WAIT;
        }
        boolean overdue = isOverdue(now);
        if (!reading.current()) {
            return connected
                    ? (overdue ? Step.FINISH_OR_TAKE_OVER : Step.WAIT)
                    : (now - lastConnected > CLOSING_NANOS ? Step.FINISH : Step.WAIT);
        }
        InnodbTransactions.Open open =
                reading.of(owner).filter(found -> !found.waitsForLock()).orElse(null);
        if (open != null) {
            boolean movedOn = ownersTransaction != null && !ownersTransaction.equals(open.id());
            if (!movedOn) {
                ownersTransaction = open.id();
                return overdue && connected && open.statement() == null ? Step.TAKE_OVER : Step.WAIT;
            }
        }
        if (reading.of(InnodbTransactions.DETACHED).isEmpty() && !listedAgain) {
            // Its owner has finished it, as happens to any commit that a listing catches on its way.
            awaitsListing = true;
            return Step.WAIT;
        }
        return overdue && connected ? Step.FINISH_OR_TAKE_OVER : Step.FINISH;
    }

    boolean isOverdue(long now) {
        return now - since > takeoverNanos;
    }

    /** It should be gone, which the next listing will tell. */
    void attempted() {
        awaitsListing = true;
    }

    void listedAgain() {
        listedAgain = true;
        awaitsListing = false;
    }
}
