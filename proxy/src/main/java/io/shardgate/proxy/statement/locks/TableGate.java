package io.shardgate.proxy.statement.locks;

import io.shardgate.routing.plan.AccessedTables;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Enforces LOCK TABLES among this proxy's sessions. While no table is locked, statements take no monitor. */
public final class TableGate {
    private final Set<Member> members = ConcurrentHashMap.newKeySet();
    /** Copy-on-write: replaced only while holding the gate's monitor. */
    private volatile List<Claim> claims = List.of();

    /** A LOCK TABLES, granted or waiting. */
    private record Claim(Member owner, Set<AccessedTables.Use> locks, boolean granted) {}

    Member join() {
        Member member = new Member();
        members.add(member);
        return member;
    }

    private static boolean conflict(Set<AccessedTables.Use> some, Set<AccessedTables.Use> others) {
        return some.stream().anyMatch(use -> others.stream().anyMatch(use::conflictsWith));
    }

    /** One session's table uses and locks. */
    final class Member {
        /** The tables used by the running statement and the open transaction. */
        private volatile Set<AccessedTables.Use> uses = Set.of();

        /**
         * A statement publishes its uses before it reads the claims, and LOCK TABLES does the reverse, so one always
         * sees the other. A waiting claim blocks only new transactions, as it may be waiting for an open one to end.
         */
        boolean tryUse(Set<AccessedTables.Use> wanted) {
            Set<AccessedTables.Use> before = uses;
            if (before.containsAll(wanted)) {
                return true;
            }
            uses = before.isEmpty()
                    ? wanted
                    : Stream.concat(before.stream(), wanted.stream()).collect(Collectors.toUnmodifiableSet());
            if (claims.isEmpty()) {
                return true;
            }
            synchronized (TableGate.this) {
                boolean blocked = others().anyMatch(
                                claim -> (claim.granted() || before.isEmpty()) && conflict(claim.locks(), wanted));
                if (blocked) {
                    uses = before;
                }
                return !blocked;
            }
        }

        void endUses() {
            uses = Set.of();
        }

        /** Tries to take the locks. On failure the claim stays as waiting, which blocks new users of the tables. */
        boolean tryLock(Set<AccessedTables.Use> locks) {
            synchronized (TableGate.this) {
                claim(new Claim(this, locks, false));
                boolean free = others().noneMatch(claim -> claim.granted() && conflict(claim.locks(), locks))
                        && members.stream().noneMatch(member -> conflict(member.uses, locks));
                claim(new Claim(this, locks, free));
                return free;
            }
        }

        void unlock() {
            synchronized (TableGate.this) {
                claims = others().toList();
            }
        }

        void leave() {
            members.remove(this);
        }

        private void claim(Claim claim) {
            claims = Stream.concat(others(), Stream.of(claim)).toList();
        }

        private Stream<Claim> others() {
            return claims.stream().filter(claim -> !claim.owner().equals(this));
        }
    }
}
