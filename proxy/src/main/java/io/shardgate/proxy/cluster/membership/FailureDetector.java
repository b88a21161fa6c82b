package io.shardgate.proxy.cluster.membership;

import io.shardgate.proxy.support.time.Clock;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Decides which members to expel. Leases are timed on the observer's own clock, and only while it can read the home, so
 * neither skewed clocks nor an outage of the home nor a pause of the observer expel anyone. A wrong verdict costs the
 * member its open transactions, never correctness.
 */
final class FailureDetector {
    static final Duration RENEWAL_INTERVAL = Duration.ofSeconds(1);
    /** For a silent member that somebody is waiting for. */
    static final Duration LEASE = Duration.ofSeconds(3);
    /** For a silent member that nobody is waiting for. It may be merely slow, but it may also hold row locks. */
    static final Duration UNCONTESTED_LEASE = Duration.ofSeconds(8);
    /** How long a member has to replace a lost connection to the home. */
    static final Duration RECONNECTION = Duration.ofMillis(1500);
    /** How long a member that renews its lease may take to acknowledge a version that a proxy waits for. */
    static final Duration TAKE_UP = Duration.ofSeconds(15);

    private static final Duration LONGEST_GAP = Duration.ofSeconds(2);

    private final Clock clock;
    private Map<Long, Sighting> sightings = Map.of();
    private long observedAt;

    private record Sighting(Member member, long renewedAt, long connectedAt, long progressedAt) {}

    FailureDetector(Clock clock) {
        this.clock = clock;
    }

    /** Starts every lease afresh, after the observer has failed to read the home. */
    void reset() {
        sightings = Map.of();
    }

    /**
     * Returns the members to expel, each with the reason.
     *
     * @param awaited whether this proxy is waiting for the others
     * @param starting whether this proxy has just started, and so may be the successor of a member that has died
     */
    Map<Member, String> observe(long version, List<Member> others, boolean awaited, boolean starting) {
        long now = clock.nanos();
        if (now - observedAt > LONGEST_GAP.toNanos()) {
            reset();
        }
        observedAt = now;
        sightings = others.stream()
                .filter(member -> !member.expelled())
                .collect(Collectors.toMap(Member::id, member -> sight(member, version, now)));
        Map<Member, String> verdicts = new HashMap<>();
        for (Sighting sighting : sightings.values()) {
            Member member = sighting.member();
            boolean contested = awaited || !member.report().holds().isEmpty();
            if ((starting && !member.connected()) || now - sighting.connectedAt() >= RECONNECTION.toNanos()) {
                verdicts.put(member, "it has no connection to the home");
            } else if (now - sighting.renewedAt() >= (contested ? LEASE : UNCONTESTED_LEASE).toNanos()) {
                verdicts.put(member, "its lease has run out");
            } else if (awaited && now - sighting.progressedAt() >= TAKE_UP.toNanos()) {
                verdicts.put(member, "it does not take up changes");
            }
        }
        return verdicts;
    }

    private Sighting sight(Member member, long version, long now) {
        Sighting last = sightings.get(member.id());
        if (last == null) {
            return new Sighting(member, now, now, now);
        }
        boolean renewed = !member.renewed().equals(last.member().renewed());
        long taken = member.report().version();
        return new Sighting(
                member,
                renewed ? now : last.renewedAt(),
                renewed || member.connected() ? now : last.connectedAt(),
                taken >= version || taken != last.member().report().version() ? now : last.progressedAt());
    }
}
