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
 * This proxy's share of one server's connections, and the one queue of all its pools there. Those who already hold the
 * most go first, and the others in order of arrival. Its lock guards those pools too. Nothing blocks under it, so event
 * loops may take it.
 */
public final class ServerShare {
    private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(50);
    private static final long STUCK_NANOS = TimeUnit.MILLISECONDS.toNanos(200);
    private static final long WARY_NANOS = TimeUnit.SECONDS.toNanos(1);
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
    private long refusedAt = movedAt - WARY_NANOS;
    private boolean retryScheduled;

    public ServerLinks links() {
        return links;
    }

    /** Takes note of what others use now, and closes idle connections to make room for them. */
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
            waiter.over.complete(false);
        });
    }

    Stream<Waiter> waitersOf(ShardPool pool) {
        return Stream.concat(holders.stream(), newcomers.stream()).filter(waiter -> waiter.pool.equals(pool));
    }

    int limit() {
        return allowance.limit();
    }

    /** Waiters are served as soon as they can be, so a caller that this admits overtakes nobody. */
    boolean admits(HeldConnections holding) {
        return inUse == 0 || allowance.admits(holding, inUse, pools.size());
    }

    /** Whether a connection that comes back should be closed, not kept. */
    boolean isOverdrawn() {
        return open() > allowance.connections() && holders.isEmpty();
    }

    boolean wasJustRefused() {
        return System.nanoTime() - refusedAt < WARY_NANOS;
    }

    /** @param again whether it has had its turn, and was refused by the server */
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

    /** The server has turned a login down for its limit. */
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

    /** Then nobody will give a connection back, so the first of them must go beyond the allowance. */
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
        waiter.over.complete(true);
        return true;
    }

    /** Each login brings a census. Near the limit they go a few at a time, or two proxies' bursts would fill the server. */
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
