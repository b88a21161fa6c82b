package io.shardgate.routing.plan;

import io.shardgate.routing.plan.route.Location;
import java.util.EnumSet;
import java.util.Set;

/** When a plan may run on the event loop, where nothing may block. */
public enum Inline {
    NEVER,
    ON_ONE_SHARD,
    ALWAYS;

    /** The traits that need no step of the blocking path. A new trait keeps its plans off the event loop. */
    private static final Set<Effects.Trait> HANDLED = EnumSet.of(
            Effects.Trait.USES_TABLES,
            Effects.Trait.READS_CLOCK,
            Effects.Trait.MIXES_READS,
            Effects.Trait.SUBTRACTS,
            Effects.Trait.SINGLE_SELECT,
            Effects.Trait.LOCKS_SELECTIVELY,
            Effects.Trait.SKIPS_ROWS);

    public static Inline of(Location location, Effects effects, AccessedTables accessed) {
        if (!HANDLED.containsAll(effects.traits())
                || effects.leavesState()
                || accessed.touchesSession()
                || accessed.namedLocks()
                || !accessed.modifiedLookups().isEmpty()) {
            return NEVER;
        }
        boolean routedByValues =
                location.routes().stream().allMatch(route -> route.lookups().isEmpty());
        return routedByValues && accessed.settingHints().isEmpty() ? ALWAYS : ON_ONE_SHARD;
    }
}
