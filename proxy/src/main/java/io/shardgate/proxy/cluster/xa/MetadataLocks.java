package io.shardgate.proxy.cluster.xa;

import java.util.Map;
import java.util.Set;

/** MySQL's compatibility rules for metadata locks. performance_schema lists the locks, but not which blocks which. */
final class MetadataLocks {
    private static final String INTENTION = "INTENTION_EXCLUSIVE";
    private static final String SHARED = "SHARED";
    private static final String READ = "SHARED_READ";
    private static final String WRITE = "SHARED_WRITE";
    private static final String LATE_WRITE = "SHARED_WRITE_LOW_PRIO";
    private static final String UPGRADABLE = "SHARED_UPGRADABLE";
    private static final String READ_ONLY = "SHARED_READ_ONLY";
    private static final String NO_WRITE = "SHARED_NO_WRITE";
    private static final String NO_READ_WRITE = "SHARED_NO_READ_WRITE";
    private static final String EXCLUSIVE = "EXCLUSIVE";

    /** Conflicts go both ways, so each pair is here once. EXCLUSIVE conflicts with all. */
    private static final Map<String, Set<String>> CONFLICTS = Map.of(
            INTENTION, Set.of(SHARED),
            UPGRADABLE, Set.of(UPGRADABLE),
            READ_ONLY, Set.of(WRITE, LATE_WRITE),
            NO_WRITE, Set.of(WRITE, LATE_WRITE, UPGRADABLE, NO_WRITE),
            NO_READ_WRITE, Set.of(READ, WRITE, LATE_WRITE, UPGRADABLE, READ_ONLY, NO_WRITE, NO_READ_WRITE));

    /** For each lock type, the pending requests that take priority over it. */
    private static final Map<String, Set<String>> YIELDS_TO = Map.of(
            INTENTION, Set.of(SHARED, EXCLUSIVE),
            SHARED, Set.of(EXCLUSIVE),
            READ, Set.of(NO_READ_WRITE, EXCLUSIVE),
            WRITE, Set.of(NO_WRITE, NO_READ_WRITE, EXCLUSIVE),
            LATE_WRITE, Set.of(READ_ONLY, NO_WRITE, NO_READ_WRITE, EXCLUSIVE),
            UPGRADABLE, Set.of(EXCLUSIVE),
            READ_ONLY, Set.of(WRITE, NO_READ_WRITE, EXCLUSIVE),
            NO_WRITE, Set.of(EXCLUSIVE),
            NO_READ_WRITE, Set.of(EXCLUSIVE));

    private MetadataLocks() {}

    static boolean blocks(String wanted, String other, boolean otherIsGranted) {
        return otherIsGranted
                ? excludes(wanted, other) || excludes(other, wanted)
                : YIELDS_TO.getOrDefault(wanted, Set.of()).contains(other);
    }

    private static boolean excludes(String one, String other) {
        return one.equals(EXCLUSIVE) || CONFLICTS.getOrDefault(one, Set.of()).contains(other);
    }
}
