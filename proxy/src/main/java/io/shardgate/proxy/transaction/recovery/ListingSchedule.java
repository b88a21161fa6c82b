package io.shardgate.proxy.transaction.recovery;

import io.shardgate.proxy.cluster.xa.InnodbTransactions;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/**
 * Decides when to run XA RECOVER on one server. While connections with XA branches close, that statement reads freed
 * memory and can crash MySQL. So it runs when INNODB_TRX suggests an abandoned branch, and otherwise seldom. Times are
 * those of {@link System#nanoTime}.
 */
final class ListingSchedule {
    /** Long enough for the other connections of a proxy that has crashed to close. */
    private static final long SOON = TimeUnit.MILLISECONDS.toNanos(150);

    private static final long WHILE_BLIND = TimeUnit.SECONDS.toNanos(3);
    private static final long SELDOM = TimeUnit.SECONDS.toNanos(30);

    private final long stallNanos;
    private Map<InnodbTransactions.Open, Idle> idle = Map.of();
    private long due;
    private long backOff = SOON;
    private long lastSight;

    private record Idle(long since, boolean reported) {}

    /** A writer that stays idle for {@code stall} may be a prepared branch of a frozen proxy. */
    ListingSchedule(Duration stall, long now) {
        stallNanos = stall.toNanos();
        due = now;
        lastSight = now;
    }

    boolean isDue(long now) {
        return now - due >= 0;
    }

    /** {@code unfinished} tells whether recovery still waits for a branch to disappear. */
    void listed(long now, boolean unfinished) {
        backOff = unfinished ? Math.min(SELDOM, backOff * 2) : SOON;
        due = now + (unfinished ? backOff : SELDOM);
        lastSight = now;
    }

    void listSoon(long now) {
        noLaterThan(now + SOON);
    }

    void listNow(long now) {
        noLaterThan(now);
    }

    /** Schedules one listing for each transaction that may be an abandoned branch, so an idle client transaction costs little. */
    void observe(InnodbTransactions reading, long now) {
        Map<InnodbTransactions.Open, Idle> stillIdle = new HashMap<>();
        for (InnodbTransactions.Open open : reading.open()) {
            if (open.changes() > 0 && open.statement() == null) {
                Idle known = idle.getOrDefault(open, new Idle(now, false));
                boolean suspect = open.connection() == InnodbTransactions.DETACHED || now - known.since() >= stallNanos;
                if (suspect && !known.reported()) {
                    listSoon(now);
                }
                stillIdle.put(open, new Idle(known.since(), suspect));
            }
        }
        idle = stillIdle;
        if (reading.current()) {
            lastSight = now;
        } else if (now - lastSight >= WHILE_BLIND) {
            listNow(now);
        }
    }

    private void noLaterThan(long time) {
        due = time - due < 0 ? time : due;
    }
}
