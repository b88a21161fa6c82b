package io.shardgate.proxy.statement.locks;

import io.shardgate.proxy.cluster.membership.Hold;
import io.shardgate.proxy.cluster.membership.Membership;
import io.shardgate.proxy.cluster.membership.TableHold;
import io.shardgate.proxy.cluster.membership.Wait;
import io.shardgate.routing.plan.AccessedTables.Use;
import io.shardgate.vschema.Shard;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Enforces LOCK TABLES and the cluster's holds on this proxy's sessions. While there are none, statements take no monitor.
 *
 * <p>A claim waits until the conflicting work on this proxy has ended, and is then granted. A waiting claim blocks only
 * new transactions, as it may be waiting for an open one to end. A granted claim blocks all conflicting statements.
 */
public final class TableGate {
    private final Membership membership;
    private final Set<Member> members = ConcurrentHashMap.newKeySet();
    private final AtomicInteger timesLeft = new AtomicInteger();

    /** Changed only while holding the gate's monitor. */
    private final List<Claim> claims = new CopyOnWriteArrayList<>();

    /** Whether some hold may be waiting for work to end. */
    private volatile boolean draining;

    private static final class Claim {
        final TableHold hold;

        /** The session that runs LOCK TABLES. Null for a hold that came from the cluster. */
        final @Nullable Member locker;

        final CompletableFuture<Void> drained = new CompletableFuture<>();
        boolean granted;
        boolean grantedByAllProxies;

        Claim(TableHold hold, @Nullable Member locker) {
            this.hold = hold;
            this.locker = locker;
        }
    }

    public TableGate(Membership membership) {
        this.membership = membership;
        membership.enforce(TableHold.KIND, this::begin);
        membership.listen(new Membership.Listener() {
            @Override
            public void left() {
                timesLeft.incrementAndGet();
            }
        });
    }

    Member join() {
        Member member = new Member();
        members.add(member);
        return member;
    }

    private Hold.Enforcement begin(Hold hold, boolean own) {
        Claim claim = new Claim(TableHold.of(hold), null);
        if (own && claim.hold.isLock()) {
            // The locking session already has a granted claim here.
            return new Hold.Enforcement(CompletableFuture.completedFuture(null), () -> {});
        }
        synchronized (this) {
            claims.add(claim);
            draining = true;
        }
        grantDrainedHolds();
        return new Hold.Enforcement(claim.drained, () -> remove(claim));
    }

    private void remove(Claim claim) {
        synchronized (this) {
            claims.remove(claim);
        }
        grantDrainedHolds();
    }

    private void grantDrainedHolds() {
        if (!draining) {
            return;
        }
        List<Claim> drained;
        synchronized (this) {
            drained = waitingHolds().filter(this::isDrained).toList();
            drained.forEach(claim -> claim.granted = true);
            draining = waitingHolds().findAny().isPresent();
        }
        drained.forEach(claim -> claim.drained.complete(null));
    }

    private Stream<Claim> waitingHolds() {
        return claims.stream().filter(claim -> claim.locker == null && !claim.granted);
    }

    private boolean isDrained(Claim claim) {
        return claims.stream().noneMatch(other -> mustWait(claim, other))
                && members.stream().noneMatch(member -> member.conflictsWith(claim.hold));
    }

    /** Two proxies' lockers exclude each other as in Ricart and Agrawala's algorithm: the lower ticket goes first. */
    private static boolean mustWait(Claim claim, Claim other) {
        if (other.equals(claim) || !claim.hold.conflictsWith(other.hold.uses(), null)) {
            return false;
        }
        if (claim.locker != null) {
            return other.granted || !other.hold.isLock();
        }
        return other.locker != null
                && other.granted
                && (other.grantedByAllProxies || !claim.hold.isLock() || other.hold.ticket() <= claim.hold.ticket());
    }

    /** One session's table uses and locks. */
    final class Member {
        /** The tables used by the running statement and the open transaction. */
        private volatile Set<Use> uses = Set.of();

        /** The shard that all those uses stay on, if there is one. Written before {@link #uses}, and read after. */
        private volatile @Nullable Shard onlyShard;

        /** What a blocked statement of the open transaction wants. Later claims let that statement go first. */
        private volatile Set<Use> awaited = Set.of();

        private @Nullable Claim lock;
        private Hold.@Nullable Granted elsewhere;
        private int timesLeftAtLock;

        /**
         * Returns the hold that blocks the statement, or null if it may go. A statement publishes its uses before it
         * reads the claims, and a claim does the reverse, so one always sees the other.
         */
        @Nullable
        TableHold tryUse(Set<Use> wanted, @Nullable Shard shard) {
            Set<Use> before = uses;
            Shard shardBefore = onlyShard;
            if (wanted.isEmpty()
                    || (before.containsAll(wanted) && (shardBefore == null || shardBefore.equals(shard)))) {
                return null;
            }
            onlyShard = before.isEmpty() || Objects.equals(shardBefore, shard) ? shard : null;
            uses = before.isEmpty() || wanted.containsAll(before)
                    ? wanted
                    : Stream.concat(before.stream(), wanted.stream()).collect(Collectors.toUnmodifiableSet());
            if (claims.isEmpty()) {
                return null;
            }
            TableHold blocker;
            synchronized (TableGate.this) {
                blocker = claims.stream()
                        .filter(claim -> claim.granted || before.isEmpty())
                        .map(claim -> claim.hold)
                        .filter(hold -> hold.conflictsWith(wanted, shard))
                        .min(Comparator.comparing(TableHold::isLock))
                        .orElse(null);
                if (blocker != null) {
                    uses = before;
                    onlyShard = shardBefore;
                }
            }
            grantDrainedHolds();
            return blocker;
        }

        /** Brackets a wait for {@link #tryUse}; the empty set ends it. */
        void await(Set<Use> wanted) {
            awaited = uses.isEmpty() ? Set.of() : wanted;
            grantDrainedHolds();
        }

        void endUses() {
            uses = Set.of();
            grantDrainedHolds();
        }

        /** Tries to take the locks on this proxy. On failure the claim stays as waiting. */
        boolean tryLock(TableHold locks) {
            synchronized (TableGate.this) {
                if (lock == null) {
                    lock = new Claim(locks, this);
                    claims.add(lock);
                }
                lock.granted = isDrained(lock);
                return lock.granted;
            }
        }

        /** After {@link #tryLock} has succeeded: returns when every other proxy has granted the locks too. */
        void lockOnOtherProxies(Wait wait) {
            Claim claim = Objects.requireNonNull(lock);
            timesLeftAtLock = timesLeft.get();
            elsewhere = membership.hold(claim.hold.toHold(), wait);
            synchronized (TableGate.this) {
                claim.grantedByAllProxies = true;
            }
        }

        /** Whether this proxy has been fenced since it took the locks, so that the other proxies have released them. */
        boolean hasLostLocks() {
            return elsewhere != null && timesLeftAtLock != timesLeft.get();
        }

        void unlock() {
            if (elsewhere != null) {
                elsewhere.close();
                elsewhere = null;
            }
            if (lock != null) {
                remove(lock);
                lock = null;
            }
        }

        void leave() {
            members.remove(this);
            grantDrainedHolds();
        }

        private boolean conflictsWith(TableHold hold) {
            return hold.conflictsWith(uses, onlyShard) || hold.conflictsWith(awaited, null);
        }
    }
}
