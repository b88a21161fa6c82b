package io.shardgate.proxy.mysql.client;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * This proxy's share of one server's connections, and the single wait queue of all its pools on that server. Callers
 * that already hold the most connections go first, and the rest in order of arrival. This object's lock also guards the
 * pools. Nothing blocks under the lock, so event loops may take it.
 */
public final class ServerShare {
    private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(50);
    private static final long STUCK_NANOS = TimeUnit.MILLISECONDS.toNanos(200);
    private static final long REFUSAL_BACKOFF_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final int LOGINS_AT_ONCE = 8;

    private final ServerLinks links = new ServerLinks();
    private final List<ShardPool> pools = new ArrayList<>();
    private final List<Waiter> holders = new ArrayList<>();
    private final Deque<Waiter> newcomers = new ArrayDeque<>();

    private Allowance allowance = Allowance.UNKNOWN;

    /** Connections lent out or being opened. */
    private int inUse;

    private int opening;
    private long movedAt = System.nanoTime();
    private long refusedAt = movedAt - REFUSAL_BACKOFF_NANOS;
    private boolean retryScheduled;

    public ServerLinks links() {
        return links;
    }

    /** Recomputes the allowance from the server's connection counts, and closes idle connections beyond it. */
    public synchronized void observe(Census census) {
        allowance = Allowance.of(census, links.size() + opening);
        for (int excess = open() - allowance.connections(); excess > 0 && retireIdle(); ) {
            excess--;
        }
        serveWaiters();
    }

    void add(ShardPool pool) {
        pools.add(pool);
    }

    void remove(ShardPool pool) {
        pools.remove(pool);
        waitersOf(pool).toList().forEach(waiter -> {
            withdraw(waiter);
            waiter.done.complete(false);
        });
    }

    Stream<Waiter> waitersOf(ShardPool pool) {
        return Stream.concat(holders.stream(), newcomers.stream()).filter(waiter -> waiter.pool.equals(pool));
    }

    int limit() {
        return allowance.limit();
    }

    /** Whether the caller may take a connection now. This is fair, as admissible waiters are served at once. */
    boolean admits(HeldConnections holding) {
        return inUse == 0 || allowance.admits(holding, inUse, pools.size());
    }

    /** Whether the allowance is exceeded, so that a released connection should be closed. */
    boolean isOverdrawn() {
        return open() > allowance.connections() && holders.isEmpty();
    }

    boolean wasJustRefused() {
        return System.nanoTime() - refusedAt < REFUSAL_BACKOFF_NANOS;
    }

    /** {@code again} keeps a waiter at the front: it has had its turn, but the server refused the login. */
    void enqueue(Waiter waiter, boolean again) {
        if (waiter.holding.any()) {
            holders.add(waiter);
            holders.sort(Comparator.comparingInt(holder -> -holder.holding.onServer()));
        } else if (again) {
            newcomers.addFirst(waiter);
        } else {
            newcomers.addLast(waiter);
        }
        serveWaiters();
    }

    void withdraw(Waiter waiter) {
        (waiter.holding.any() ? holders : newcomers).remove(waiter);
    }

    synchronized PoolWait.Awaited awaitedBy(Waiter waiter) {
        if (!waiter.pool.hasRoomFor(waiter.holding)) {
            return PoolWait.Awaited.POOL;
        }
        return allowance.admitsStuck(waiter.holding, inUse) || wasJustRefused() || onlyWaitersHold()
                ? PoolWait.Awaited.NOBODY
                : PoolWait.Awaited.SERVER;
    }

    void taken() {
        inUse++;
    }

    void givenBack() {
        inUse--;
        if (!holders.isEmpty() || !newcomers.isEmpty()) {
            movedAt = System.nanoTime();
            serveWaiters();
        }
    }

    void loginEnded() {
        opening--;
    }

    /** Notes that the server has refused a login with "Too many connections". */
    void refused() {
        refusedAt = System.nanoTime();
        allowance = allowance.atMost(links.size());
    }

    private void serveWaiters() {
        for (Iterator<Waiter> queue = holders.iterator(); queue.hasNext(); ) {
            Waiter waiter = queue.next();
            if ((admits(waiter.holding) || onlyWaitersHold()) && serve(waiter)) {
                queue.remove();
            }
        }
        for (Iterator<Waiter> queue = newcomers.iterator(); queue.hasNext() && admits(HeldConnections.NONE); ) {
            if (serve(queue.next())) {
                queue.remove();
            }
        }
        if (!retryScheduled && !(holders.isEmpty() && newcomers.isEmpty())) {
            retryScheduled = true;
            CompletableFuture.delayedExecutor(RETRY_NANOS, TimeUnit.NANOSECONDS, Runnable::run)
                    .execute(this::retry);
        }
    }

    private synchronized void retry() {
        retryScheduled = false;
        if (System.nanoTime() - movedAt > STUCK_NANOS) {
            Stream.concat(holders.stream(), newcomers.stream())
                    .filter(waiter -> allowance.admitsStuck(waiter.holding, inUse))
                    .filter(waiter -> waiter.pool.hasRoomFor(waiter.holding))
                    .findFirst()
                    .filter(this::serve)
                    .ifPresent(this::withdraw);
        }
        serveWaiters();
    }

    /** If every lent connection is held by a waiter, none will come back, so one waiter must exceed the allowance. */
    private boolean onlyWaitersHold() {
        int held = 0;
        for (Waiter holder : holders) {
            held += holder.holding.onServer();
        }
        return held >= inUse;
    }

    private boolean serve(Waiter waiter) {
        ShardPool pool = waiter.pool;
        if (!pool.hasRoomFor(waiter.holding)) {
            return false;
        }
        boolean crowded = open() >= allowance.connections();
        boolean mayOpen = mayOpen();
        waiter.connection = pool.takeIdle(waiter, pool.isFull() || crowded || !mayOpen);
        if (waiter.connection == null) {
            if (!mayOpen) {
                return false;
            }
            if (pool.isFull()) {
                pool.retireIdle();
            } else if (crowded) {
                retireIdle();
            }
            opening++;
        }
        pool.lend(waiter.connection);
        movedAt = System.nanoTime();
        waiter.served = true;
        waiter.done.complete(true);
        return true;
    }

    /** Throttles concurrent logins near the limit. Otherwise bursts from two proxies could fill the server. */
    private boolean mayOpen() {
        return wasJustRefused()
                ? opening == 0 && System.nanoTime() - refusedAt >= RETRY_NANOS
                : opening < Math.max(LOGINS_AT_ONCE, (allowance.connections() - open()) / 8);
    }

    private int open() {
        int open = inUse;
        for (int index = 0; index < pools.size(); index++) {
            open += pools.get(index).idleCount();
        }
        return open;
    }

    private boolean retireIdle() {
        return pools.stream()
                .max(Comparator.comparingInt(ShardPool::idleCount))
                .filter(ShardPool::retireIdle)
                .isPresent();
    }
}
