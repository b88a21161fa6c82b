package io.shardgate.proxy.execution;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.shardgate.proxy.mysql.protocol.StatementDescription;
import io.shardgate.proxy.session.state.Settings;
import io.shardgate.routing.plan.ExchangePlan;
import java.util.function.Supplier;

/** Remembers how MySQL has described the statements of cached plans, for as long as the plans live. */
public final class KnownDescriptions {
    private final Cache<ExchangePlan.Original, Known> known =
            Caffeine.newBuilder().weakKeys().executor(Runnable::run).build();

    private record Known(Settings settings, StatementDescription description) {}

    public StatementDescription get(
            ExchangePlan.Original original, Settings settings, Supplier<StatementDescription> describe) {
        Known last = known.getIfPresent(original);
        if (last != null && last.settings().equals(settings)) {
            return last.description();
        }
        StatementDescription description = describe.get();
        if (original.sameForAllValues()) {
            known.put(original, new Known(settings, description));
        }
        return description;
    }
}
