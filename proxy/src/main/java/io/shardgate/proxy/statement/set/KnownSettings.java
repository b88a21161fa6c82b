package io.shardgate.proxy.statement.set;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.shardgate.proxy.session.state.Settings;
import java.util.Optional;

/** Caches the result of a SET of constants, so that the SETs that drivers send on connecting need no shard. */
public final class KnownSettings {
    private static final int CAPACITY = 1000;
    private static final int LONGEST_STATEMENT = 1024;

    private final Cache<Key, Settings> outcomes =
            Caffeine.newBuilder().maximumSize(CAPACITY).build();

    private record Key(Settings before, String statement) {}

    Optional<Settings> outcome(Settings before, String statement) {
        return Optional.ofNullable(outcomes.getIfPresent(new Key(before, statement)));
    }

    /** Settings with user variables aren't cached: they can be large, and belong to one client. */
    void remember(Settings before, String statement, Settings after) {
        if (statement.length() <= LONGEST_STATEMENT && !before.hasUserVariables() && !after.hasUserVariables()) {
            outcomes.put(new Key(before, statement), after);
        }
    }
}
