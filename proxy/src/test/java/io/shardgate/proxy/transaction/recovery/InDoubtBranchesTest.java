package io.shardgate.proxy.transaction.recovery;

import static io.shardgate.proxy.transaction.Shards.A;
import static io.shardgate.proxy.transaction.Shards.B;
import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.proxy.cluster.xa.BranchId;
import io.shardgate.proxy.support.time.ManualClock;
import io.shardgate.proxy.transaction.Shards;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class InDoubtBranchesTest {
    private final ManualClock clock = new ManualClock();
    private final InDoubtBranches inDoubt = new InDoubtBranches(clock);
    private final BranchId branch = Shards.newBranch();

    @Test
    void nothingIsSettledBeforeTheFirstListing() {
        assertThat(isSettled()).isFalse();
        list();
        assertThat(isSettled()).isTrue();
        assertThat(inDoubt.isSettledSince(B, clock.nanos())).isFalse();
    }

    @Test
    void theFirstListingsBranchesAreAwaitedAndLaterOnesAreNot() {
        list(branch);
        assertThat(inDoubt.awaited(A)).containsExactly(branch);
        assertThat(isSettled()).isFalse();
        list(Shards.newBranch());
        assertThat(isSettled()).isTrue();
    }

    @Test
    void aListingThatBeganBeforeABranchWasAbandonedDoesNotSettleIt() {
        list();
        long began = tick();
        tick();
        CompletableFuture<?> committed = inDoubt.abandonCommitted(A, branch);
        inDoubt.scanned(A, began, List.of());
        assertThat(isSettled()).isFalse();
        list(branch);
        assertThat(committed).isNotDone();
        list();
        assertThat(committed).isDone();
        assertThat(isSettled()).isTrue();
    }

    @Test
    void aSnapshotFromBeforeTheDoubtEndedStaysSuspect() {
        list();
        long snapshot = tick();
        inDoubt.abandon(A, branch);
        list();
        assertThat(inDoubt.isSettledSince(A, snapshot)).isFalse();
        assertThat(isSettled()).isTrue();
    }

    @Test
    void aNewPrimaryIsListedAfresh() {
        list();
        inDoubt.startOver(A);
        assertThat(isSettled()).isFalse();
        list(branch);
        assertThat(inDoubt.awaited(A)).containsExactly(branch);
    }

    private void list(BranchId... prepared) {
        inDoubt.scanned(A, tick(), List.of(prepared));
    }

    private boolean isSettled() {
        return inDoubt.isSettledSince(A, clock.nanos());
    }

    private long tick() {
        clock.advance(Duration.ofMillis(1));
        return clock.nanos();
    }
}
