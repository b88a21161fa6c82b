package io.shardgate.proxy.transaction.deadlock;

import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/** A wait-for graph of transactions and sessions. A lock's waiter needs all holders to finish; a pool's waiter, any one. */
final class WaitGraph {
    private final Map<String, Set<String>> forLocks = new HashMap<>();
    private final Map<String, Set<String>> forPools = new HashMap<>();

    void waitsForLock(String waiter, String holder) {
        forLocks.computeIfAbsent(waiter, key -> new HashSet<>()).add(holder);
    }

    void waitsForPool(String waiter, Set<String> holders) {
        forPools.put(waiter, holders);
    }

    /** Servers are sampled at different moments, so only waits seen in two rounds are known to have existed together. */
    void keepWaitsAlsoIn(WaitGraph later) {
        forLocks.forEach((waiter, holders) -> holders.retainAll(later.forLocks.getOrDefault(waiter, Set.of())));
        forPools.entrySet().removeIf(wait -> !wait.getValue().equals(later.forPools.get(wait.getKey())));
    }

    /**
     * Chooses one victim for each deadlock: the earliest candidate that is part of it.
     *
     * @param anywhere candidates for cycles of locks, which all proxies see, in an order that all proxies agree on
     * @param here this proxy's candidates, for cycles through its connection pools
     */
    Set<String> victims(List<String> anywhere, List<String> here) {
        Set<String> victims = new LinkedHashSet<>();
        choose(anywhere, Map.of(), victims);
        choose(here, forPools, victims);
        return victims;
    }

    private void choose(List<String> candidates, Map<String, Set<String>> pools, Set<String> victims) {
        Set<String> stuck = stuck(pools, victims);
        for (String candidate : candidates) {
            if (stuck.contains(candidate) && waitsForItself(candidate, stuck, pools)) {
                victims.add(candidate);
                stuck = stuck(pools, victims);
            }
        }
    }

    /** The parties that would still be blocked after all parties that can finish have finished. */
    private Set<String> stuck(Map<String, Set<String>> pools, Set<String> victims) {
        Set<String> stuck = new HashSet<>(forLocks.keySet());
        stuck.addAll(pools.keySet());
        stuck.removeAll(victims);
        Predicate<String> canFinish = party -> {
            Set<String> poolHolders = pools.getOrDefault(party, Set.of());
            return Collections.disjoint(stuck, forLocks.getOrDefault(party, Set.of()))
                    && (poolHolders.isEmpty() || !stuck.containsAll(poolHolders));
        };
        boolean shrank = true;
        while (shrank) {
            shrank = stuck.removeIf(canFinish);
        }
        return stuck;
    }

    private boolean waitsForItself(String party, Set<String> stuck, Map<String, Set<String>> pools) {
        Set<String> reached = new HashSet<>();
        Deque<String> unexplored = new ArrayDeque<>(List.of(party));
        while (!unexplored.isEmpty() && !reached.contains(party)) {
            String waiter = unexplored.pop();
            for (Map<String, Set<String>> waits : List.of(forLocks, pools)) {
                for (String holder : waits.getOrDefault(waiter, Set.of())) {
                    if (stuck.contains(holder) && reached.add(holder)) {
                        unexplored.push(holder);
                    }
                }
            }
        }
        return reached.contains(party);
    }
}
