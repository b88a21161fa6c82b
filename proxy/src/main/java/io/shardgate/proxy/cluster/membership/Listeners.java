package io.shardgate.proxy.cluster.membership;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;

/** Tells the listeners of changes, one call at a time. */
final class Listeners {
    private final List<Membership.Listener> all = new ArrayList<>();
    private final ReentrantLock lock = new ReentrantLock();
    private Set<Long> others = Set.of();
    private boolean joined;
    /** Whether a listener that is added now may have missed a version, having read its state just after the first join. */
    private boolean missed;

    void add(Membership.Listener listener) {
        locked(() -> {
            all.add(listener);
            listener.othersChanged(others);
            if (missed) {
                listener.takeUp();
            }
            if (joined) {
                listener.joined();
            } else {
                listener.left();
            }
        });
    }

    /** @param outdated whether the incarnation that asks has ended, perhaps while it waited for the lock */
    void takeUp(Set<Long> newOthers, BooleanSupplier outdated) {
        locked(() -> {
            if (outdated.getAsBoolean()) {
                return;
            }
            if (!newOthers.equals(others)) {
                all.forEach(listener -> listener.othersChanged(newOthers));
                others = newOthers;
            }
            missed |= joined;
            all.forEach(Membership.Listener::takeUp);
        });
    }

    /** @param late whether the proxy has been running without being a member */
    void joined(boolean late, BooleanSupplier outdated) {
        locked(() -> {
            if (outdated.getAsBoolean()) {
                return;
            }
            missed |= late;
            all.forEach(listener -> listener.othersChanged(others));
            all.forEach(Membership.Listener::takeUp);
            all.forEach(Membership.Listener::joined);
            joined = true;
        });
    }

    void left() {
        locked(() -> {
            joined = false;
            all.forEach(Membership.Listener::left);
        });
    }

    private void locked(Runnable calls) {
        lock.lock();
        try {
            calls.run();
        } finally {
            lock.unlock();
        }
    }
}
