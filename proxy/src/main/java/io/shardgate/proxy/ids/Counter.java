package io.shardgate.proxy.ids;

import io.shardgate.proxy.control.IdCounters;
import io.shardgate.proxy.control.Pause;
import io.shardgate.routing.binding.StoredTable;
import java.math.BigInteger;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * This proxy's share of one table's AUTO_INCREMENT ids.
 *
 * <p>Each visit to the stored counter gives a block and a short lease on it. The last visitor goes on where it was, so
 * one proxy leaves no gaps. Any other gives up what it had left, so every id below its new block is out of other
 * proxies' hands once their leases end. An explicit id below the block waits for that.
 */
final class Counter {
    private static final long LEASE = IdCounters.LEASE.toNanos();
    private static final BigInteger FEWEST_SPARE = BigInteger.valueOf(16);
    private static final int GROWTH_BITS = 2;

    /** A block takes at most a 64th of the ids that the column has left. */
    private static final int SHARE_BITS = 6;

    private final IdCounters store;
    private final ReentrantLock lock = new ReentrantLock();

    private long token = ThreadLocalRandom.current().nextLong();
    private long generation;
    private BigInteger next = BigInteger.ZERO;
    private BigInteger end = BigInteger.ZERO;
    private BigInteger spare = BigInteger.ZERO;
    private long knownUntil = System.nanoTime();
    private volatile long generatingUntil = knownUntil;

    /** Other proxies may hand out ids from {@code settledBelow} up to {@code ownFrom}, until {@code settlesAt}. */
    private BigInteger settledBelow = BigInteger.ZERO;

    private BigInteger ownFrom = BigInteger.ZERO;
    private long settlesAt = knownUntil;

    /** Counts the events after which an id that is already handed out may collide. */
    private final AtomicLong disturbances = new AtomicLong();

    Counter(IdCounters store) {
        this.store = store;
    }

    IdRange reserve(StoredTable table, Demand demand) {
        lock.lock();
        try {
            if (!suffices(demand)) {
                visit(table, true, demand::end);
            }
            return take(table, demand);
        } finally {
            lock.unlock();
        }
    }

    /** As {@link #reserve}, or null if that would block. */
    @Nullable
    IdRange tryReserve(StoredTable table, Demand demand) {
        return Unlocked.tryGet(lock, () -> suffices(demand) ? take(table, demand) : null);
    }

    /** As {@link #note} of one explicit id, or false if that would block. */
    boolean tryNote(BigInteger id) {
        return Unlocked.tryGet(lock, () -> {
                    if (!knows(id) || mayBeHeldElsewhere(id, id)) {
                        return null;
                    }
                    pass(id, true);
                    return id;
                })
                != null;
    }

    private boolean suffices(Demand demand) {
        return isBefore(generatingUntil) && demand.end(next).compareTo(end) <= 0;
    }

    private IdRange take(StoredTable table, Demand demand) {
        BigInteger first = demand.first(next);
        BigInteger past = demand.end(next);
        BigInteger last = past.subtract(BigInteger.ONE);
        IdLimits.check(table, last);
        next = past;
        long disturbed = disturbances.get();
        return new IdRange(first, demand.step(), () -> {
            if (isBefore(generatingUntil) && disturbances.get() == disturbed) {
                return false;
            }
            // The counter may even have been reset meanwhile.
            note(table, first, last, false);
            return true;
        });
    }

    void note(StoredTable table, BigInteger lowest, BigInteger highest, boolean explicit) {
        long wait;
        lock.lock();
        try {
            if (!knows(highest)) {
                visit(table, false, free -> free.max(highest.add(BigInteger.ONE)));
            }
            pass(highest, explicit);
            wait = mayBeHeldElsewhere(lowest, highest) ? settlesAt - System.nanoTime() : 0;
        } finally {
            lock.unlock();
        }
        if (wait > 0) {
            Pause.of(Duration.ofNanos(wait));
        }
    }

    private boolean knows(BigInteger id) {
        return isBefore(knownUntil) && id.compareTo(end) < 0;
    }

    private boolean mayBeHeldElsewhere(BigInteger lowest, BigInteger highest) {
        return isBefore(settlesAt) && lowest.compareTo(ownFrom) < 0 && highest.compareTo(settledBelow) >= 0;
    }

    private void pass(BigInteger highest, boolean explicit) {
        if (explicit || highest.compareTo(next) >= 0) {
            disturbances.incrementAndGet();
        }
        next = next.max(highest.add(BigInteger.ONE));
    }

    /** {@code needed} gives the end of what the caller will use, from the lowest free id. */
    private void visit(StoredTable table, boolean generates, UnaryOperator<BigInteger> needed) {
        long started = System.nanoTime();
        boolean generating = generates || isBefore(generatingUntil);
        boolean ranOut = isBefore(knownUntil) && needed.apply(next).compareTo(end) > 0;
        BigInteger used = spare.subtract(end.subtract(next)).max(BigInteger.ZERO);
        BigInteger wanted = ranOut ? spare.shiftLeft(GROWTH_BITS).max(FEWEST_SPARE) : spare.min(used.shiftLeft(1));
        long previous = token;

        // Should the visit fail, no lease is left and the next visit starts a new block.
        knownUntil = started;
        generatingUntil = started;
        token = ThreadLocalRandom.current().nextLong();
        store.visit(table, token, generating, found -> {
            if (found.token() != previous) {
                startBlock(found);
            }
            BigInteger past = needed.apply(next);
            BigInteger limit = IdLimits.of(table).add(BigInteger.ONE);
            spare = wanted.min(limit.subtract(past).shiftRight(SHARE_BITS)).max(BigInteger.ZERO);
            end = past.add(spare).min(limit).max(next);
            return end;
        });
        knownUntil = started + LEASE;
        generatingUntil = generating ? knownUntil : started;
    }

    private void startBlock(IdCounters.Found found) {
        disturbances.incrementAndGet();
        if (!isBefore(settlesAt)) {
            settledBelow = ownFrom;
        }
        // Only a reset lowers the counter, and what was settled before it no longer is.
        if (found.generation() != generation) {
            generation = found.generation();
            settledBelow = BigInteger.ZERO;
        }
        ownFrom = found.next();
        next = found.next();
        settlesAt = System.nanoTime() + found.generatingFor().toNanos();
    }

    private static boolean isBefore(long deadline) {
        return System.nanoTime() - deadline < 0;
    }
}
