package io.shardgate.proxy.transaction.recovery;

import io.shardgate.proxy.cluster.xa.InnodbTransactions;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Watches a prepared branch's owner, the connection that prepared it, to tell when recovery may finish the branch. MySQL
 * detaches a branch from a closing connection in several steps, and an XA COMMIT in between returns OK but commits
 * nothing. The connection has left the process list by then, but not INNODB_TRX. Times are those of
 * {@link System#nanoTime}.
 */
final class InDoubtBranch {
    /** How long a connection is assumed to take to close, when other readers keep INNODB_TRX stale. */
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
        /** The branch is not being detached, so XA COMMIT or XA ROLLBACK is safe. */
        FINISH,
        /** The owner has been idle for too long, and must be killed. */
        TAKE_OVER,
        /**
         * The branch is overdue, but its owner's id may have been reused. Try to finish it, and kill the connection if
         * that fails.
         */
        FINISH_OR_TAKE_OVER
    }

    InDoubtBranch(long owner, Duration takeoverAfter, long now) {
        this.owner = owner;
        takeoverNanos = takeoverAfter.toNanos();
        since = now;
        lastConnected = now;
    }

    /** {@code connected} tells whether the process list has the owner's id, which may be reused after a restart. */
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
            // No branch is detached, so the listing has probably caught a commit that the owner has since finished.
            awaitsListing = true;
            return Step.WAIT;
        }
        return overdue && connected ? Step.FINISH_OR_TAKE_OVER : Step.FINISH;
    }

    boolean isOverdue(long now) {
        return now - since > takeoverNanos;
    }

    /** Recovery has tried to finish the branch. The next listing tells whether that worked. */
    void attempted() {
        awaitsListing = true;
    }

    void listedAgain() {
        listedAgain = true;
        awaitsListing = false;
    }
}
