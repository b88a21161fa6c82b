package io.shardgate.proxy.cluster.membership;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.proxy.support.time.ManualClock;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

class FailureDetectorTest {
    private static final Duration POLL = Duration.ofMillis(250);
    private static final Duration NEVER = Duration.ofMinutes(1);
    private static final long VERSION = 7;
    private static final Member.Report CURRENT = new Member.Report(VERSION, Map.of(), Set.of());

    private final ManualClock clock = new ManualClock();
    private final FailureDetector detector = new FailureDetector(clock);

    @Test
    void aSilentMemberGetsLongerWhileNobodyWaitsForIt() {
        assertThat(timeToExpel(() -> silent(CURRENT, true), true)).isEqualTo(FailureDetector.LEASE);
        detector.reset();
        assertThat(timeToExpel(() -> silent(CURRENT, true), false)).isEqualTo(FailureDetector.UNCONTESTED_LEASE);
    }

    @Test
    void theOwnerOfAHoldIsAlwaysWaitedFor() {
        Member.Report holding = new Member.Report(VERSION, Map.of(1L, new Hold("tables", List.of("t"))), Set.of());
        assertThat(timeToExpel(() -> silent(holding, true), false)).isEqualTo(FailureDetector.LEASE);
    }

    @Test
    void aMemberWithoutAConnectionGoesSoonerAndASuccessorDoesNotWait() {
        assertThat(detector.observe(VERSION, List.of(silent(CURRENT, true)), true, true))
                .isEmpty();
        assertThat(detector.observe(VERSION, List.of(silent(CURRENT, false)), true, true))
                .hasSize(1);
        assertThat(timeToExpel(() -> silent(CURRENT, false), false)).isEqualTo(FailureDetector.RECONNECTION);
    }

    @Test
    void aRenewingMemberStaysUnlessItKeepsAPublisherWaiting() {
        assertThat(timeToExpel(() -> renewing(CURRENT), true)).isEqualTo(NEVER);
        detector.reset();
        assertThat(timeToExpel(() -> renewing(Member.Report.NONE), true)).isEqualTo(FailureDetector.TAKE_UP);
        detector.reset();
        assertThat(timeToExpel(() -> renewing(Member.Report.NONE), false)).isEqualTo(NEVER);
    }

    @Test
    void aPauseOfTheObserverStartsTheLeaseAfresh() {
        detector.observe(VERSION, List.of(silent(CURRENT, true)), true, false);
        clock.advance(Duration.ofHours(1));
        assertThat(timeToExpel(() -> silent(CURRENT, true), true)).isEqualTo(FailureDetector.LEASE);
    }

    private Duration timeToExpel(Supplier<Member> member, boolean awaited) {
        Duration passed = Duration.ZERO;
        while (detector.observe(VERSION, List.of(member.get()), awaited, false).isEmpty() && !passed.equals(NEVER)) {
            clock.advance(POLL);
            passed = passed.plus(POLL);
        }
        return passed;
    }

    private static Member silent(Member.Report report, boolean connected) {
        return new Member(1, "other", List.of(), report, "long ago", false, connected);
    }

    private Member renewing(Member.Report report) {
        return new Member(1, "other", List.of(), report, Long.toString(clock.nanos()), false, true);
    }
}
