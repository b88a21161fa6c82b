package io.shardgate.proxy.transaction;

import io.shardgate.routing.error.ErrorCode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A transaction's savepoints. A shard gets a SAVEPOINT, its <i>mark</i>, only when it is next used. One mark stands for all the
 * savepoints since its last use. So a savepoint costs idle shards nothing, and covers those that join later.
 */
final class Savepoints {
    /** Oldest first. A statement's own savepoint has no name. */
    private final List<Savepoint> live = new ArrayList<>();
    /** For each shard, the newest savepoint that each of its marks stands for. A mark is named by its position. */
    private final Map<Participant, List<Long>> marks = new HashMap<>();

    private long lastNumber;

    /** The savepoints up to this number were set before the transaction had used any shard. */
    private long lastBeforeWork = Long.MAX_VALUE;

    record Savepoint(long number, @Nullable String name) {}

    Savepoint set(@Nullable String name) {
        live.removeIf(savepoint -> name != null && name.equalsIgnoreCase(savepoint.name()));
        Savepoint savepoint = new Savepoint(++lastNumber, name);
        live.add(savepoint);
        return savepoint;
    }

    Savepoint named(String name) {
        return live.stream()
                .filter(savepoint -> name.equalsIgnoreCase(savepoint.name()))
                .findFirst()
                .orElseThrow(() -> ErrorCode.NO_SUCH_SAVEPOINT.error(name));
    }

    void shardJoined() {
        lastBeforeWork = Math.min(lastBeforeWork, lastNumber);
    }

    /** Whether a client set the savepoint before the transaction had used any shard. */
    boolean precedesAllWork(Savepoint savepoint) {
        return savepoint.name() != null && savepoint.number() <= lastBeforeWork;
    }

    /** Whether the client can roll back to a point at which the transaction may have had snapshots. */
    boolean anyFollowsWork() {
        return !live.isEmpty()
                && live.stream().anyMatch(savepoint -> savepoint.name() != null && !precedesAllWork(savepoint));
    }

    /** Forgets this savepoint and all later ones. */
    void release(Savepoint savepoint) {
        live.removeIf(other -> other.number() >= savepoint.number());
    }

    /** Queues a SAVEPOINT if the participant lacks the newest one. Call it before the participant does any work. */
    void catchUp(Participant participant) {
        if (live.isEmpty()) {
            return;
        }
        List<Long> set = marks.computeIfAbsent(participant, key -> new ArrayList<>());
        long newest = live.getLast().number();
        if (set.isEmpty() || set.getLast() < newest) {
            while (!set.isEmpty() && !standsForAny(set, set.size() - 1)) {
                set.removeLast();
            }
            participant.connection().enqueue("SAVEPOINT " + markName(set.size()));
            set.add(newest);
        }
    }

    /** Queues the rollback on the participants used since the savepoint, and returns them. */
    List<Participant> queueRollbackTo(Savepoint savepoint) {
        live.removeIf(other -> other.number() > savepoint.number());
        List<Participant> affected = new ArrayList<>();
        marks.forEach((participant, set) -> {
            int position = (int)
                    set.stream().filter(number -> number < savepoint.number()).count();
            if (position < set.size()) {
                set.subList(position + 1, set.size()).clear();
                participant.connection().enqueue("ROLLBACK TO " + markName(position));
                affected.add(participant);
            }
        });
        return affected;
    }

    /** For a participant that begins anew, and so has lost its marks. */
    void forget(Participant participant) {
        marks.remove(participant);
    }

    private boolean standsForAny(List<Long> set, int position) {
        long after = position == 0 ? 0 : set.get(position - 1);
        return live.stream()
                .anyMatch(savepoint -> savepoint.number() > after && savepoint.number() <= set.get(position));
    }

    private static String markName(int position) {
        return "_shardgate_" + position;
    }
}
