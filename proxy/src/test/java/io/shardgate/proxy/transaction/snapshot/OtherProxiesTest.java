package io.shardgate.proxy.transaction.snapshot;

import static io.shardgate.proxy.transaction.Shards.A;
import static io.shardgate.proxy.transaction.Shards.B;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardgate.proxy.cluster.xa.BranchId;
import io.shardgate.proxy.support.time.ManualClock;
import io.shardgate.proxy.transaction.Shards;
import io.shardgate.proxy.transaction.recovery.InDoubtBranches;
import io.shardgate.vschema.Shard;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class OtherProxiesTest {
    private static final long SELF = 1;
    private static final List<Shard> SHARDS = List.of(A, B);

    private final ManualClock clock = new ManualClock();
    private final InDoubtBranches inDoubt = Shards.noneInDoubt(clock);
    private final OtherProxies proxies = new OtherProxies(clock, inDoubt, (hold, shards) -> {
        throw new AssertionError("no hold is expected");
    });

    @Test
    void aProxyThatIsNoMemberCommitsNothingAcrossShards() {
        assertThatThrownBy(() -> proxies.commit(members -> {})).hasMessageContaining("joined its cluster");
        assertThat(isAlone()).isFalse();
    }

    @Test
    void aJoinerIsAcknowledgedOnlyWhenCommitsWithoutTalliesHaveEnded() throws InterruptedException {
        proxies.changed(SELF, Set.of());
        Thread acknowledgement = Thread.ofPlatform().unstarted(() -> proxies.changed(SELF, Set.of(2L)));
        proxies.commit(untallied -> {
            acknowledgement.start();
            while (proxies.isAlone() || acknowledgement.getState() == Thread.State.RUNNABLE) {
                Thread.onSpinWait();
            }
            assertThat(acknowledgement.isAlive()).isTrue();
            proxies.commit(later -> assertThat(later.others()).containsExactly(2L));
        });
        acknowledgement.join();
    }

    @Test
    void aSurvivorComparesTalliesUntilTheOthersBranchesHaveEnded() {
        proxies.changed(SELF, Set.of(2L));
        list();
        long early = tick();
        tick();
        proxies.changed(SELF, Set.of());
        inDoubt.scanned(A, early, List.of());
        inDoubt.scanned(B, early, List.of());
        assertThat(isAlone()).as("after a listing from before the change").isFalse();

        list(Shards.newBranch());
        assertThat(isAlone()).isFalse();
        assertThat(inDoubt.isSettledSince(A, early)).as("no reader waits").isTrue();

        list(Shards.newBranch());
        assertThat(isAlone()).isTrue();
        assertThat(proxies.isAloneSince(SHARDS, early)).isFalse();
    }

    @Test
    void aProxyThatRejoinsWaitsForEveryPreparedBranch() {
        proxies.changed(SELF, Set.of(2L));
        list();
        proxies.left();
        proxies.changed(3, Set.of(2L));
        list(Shards.newBranch());
        assertThat(inDoubt.isSettledSince(A, tick())).isFalse();
        list();
        assertThat(inDoubt.isSettledSince(A, tick())).isTrue();
    }

    private boolean isAlone() {
        return proxies.isAloneSince(SHARDS, tick());
    }

    private void list(BranchId... prepared) {
        SHARDS.forEach(shard -> inDoubt.scanned(shard, tick(), List.of(prepared)));
    }

    private long tick() {
        clock.advance(Duration.ofMillis(1));
        return clock.nanos();
    }
}
