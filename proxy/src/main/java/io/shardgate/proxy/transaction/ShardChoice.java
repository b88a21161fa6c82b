package io.shardgate.proxy.transaction;

import io.shardgate.proxy.mysql.client.ShardUnavailable;
import io.shardgate.proxy.session.connections.SessionConnections;
import io.shardgate.vschema.Shard;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Picks a shard for a session's work that any shard can do. */
final class ShardChoice {
    private final Predicate<Shard> isPromising;
    private final SessionConnections connections;

    /** The shard last used alone, where the session's next transaction is likeliest to go. */
    private @Nullable Shard favourite;

    private @Nullable Shard chosenInStatement;
    private final List<Shard> failedInStatement = new ArrayList<>(0);

    ShardChoice(Predicate<Shard> isPromising, SessionConnections connections) {
        this.isPromising = isPromising;
        this.connections = connections;
    }

    Shard choose(List<Shard> shards, boolean inTransaction) {
        Shard chosen = shards.stream()
                .filter(shard -> connections.held(shard) != null)
                .findFirst()
                .orElseGet(() -> availableFrom(
                        shards,
                        inTransaction && favourite != null && shards.contains(favourite)
                                ? shards.indexOf(favourite)
                                : ThreadLocalRandom.current().nextInt(shards.size())));
        chosenInStatement = chosen;
        return chosen;
    }

    void usedInTransaction(List<Shard> targets) {
        if (targets.size() == 1) {
            favourite = targets.getFirst();
        }
    }

    /** Whether the running statement could have used any shard, and was sent to this one by {@link #choose}. */
    boolean isArbitrary(List<Shard> targets) {
        return targets.size() == 1 && targets.getFirst().equals(chosenInStatement);
    }

    /** Whether another shard is worth trying: {@link #choose} picked the failed one, and it is its first failure. */
    boolean takeBack(ShardUnavailable failure) {
        Shard chosen = chosenInStatement;
        return chosen != null
                && chosen.toString().equals(failure.shard())
                && !failedInStatement.contains(chosen)
                && failedInStatement.add(chosen);
    }

    void statementEnded() {
        failedInStatement.clear();
        chosenInStatement = null;
    }

    private Shard availableFrom(List<Shard> shards, int start) {
        return IntStream.range(start, start + shards.size())
                .mapToObj(index -> shards.get(index % shards.size()))
                .filter(shard -> !failedInStatement.contains(shard) && isPromising.test(shard))
                .findFirst()
                .orElse(shards.get(start));
    }
}
