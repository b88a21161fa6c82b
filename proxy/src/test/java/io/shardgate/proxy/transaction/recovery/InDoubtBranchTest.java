package io.shardgate.proxy.transaction.recovery;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.proxy.cluster.xa.InnodbTransactions;
import io.shardgate.proxy.cluster.xa.InnodbTransactions.Open;
import io.shardgate.proxy.transaction.recovery.InDoubtBranch.Step;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class InDoubtBranchTest {
    private static final long OWNER = 17;
    private static final Open ATTACHED = new Open("100", OWNER, 1, false, null);
    private static final Open DETACHED = new Open("100", InnodbTransactions.DETACHED, 1, false, null);

    private final InDoubtBranch branch = new InDoubtBranch(OWNER, Duration.ofSeconds(5), 0);

    @Test
    void waitsForAnOwnerThatHasLeftTheProcessListButNotInnodb() {
        assertThat(branch.next(current(ATTACHED), false, seconds(1))).isEqualTo(Step.WAIT);
        assertThat(branch.next(current(ATTACHED), false, seconds(600))).isEqualTo(Step.WAIT);
        assertThat(branch.next(current(DETACHED), false, seconds(601))).isEqualTo(Step.FINISH);
    }

    @Test
    void killsAStalledOwnerWithoutTryingToFinishItsBranch() {
        assertThat(branch.next(current(ATTACHED), true, seconds(4))).isEqualTo(Step.WAIT);
        assertThat(branch.next(current(ATTACHED), true, seconds(6))).isEqualTo(Step.TAKE_OVER);
        assertThat(branch.next(current(ATTACHED), false, seconds(7))).isEqualTo(Step.WAIT);
    }

    @Test
    void doesNotTakeACachedReadingForTheOwnersEnd() {
        InnodbTransactions cached = new InnodbTransactions(List.of(), false);
        assertThat(branch.next(cached, true, seconds(1))).isEqualTo(Step.WAIT);
        assertThat(branch.next(cached, false, seconds(2))).isEqualTo(Step.WAIT);
        assertThat(branch.next(cached, false, seconds(4))).isEqualTo(Step.FINISH);
    }

    @Test
    void isNotHeldUpByAStrangerWithTheOwnersIdThatWaitsForTheBranch() {
        Open stranger = new Open("200", OWNER, 0, true, "UPDATE");
        assertThat(branch.next(current(stranger, DETACHED), true, seconds(1))).isEqualTo(Step.FINISH);
    }

    @Test
    void leavesABranchThatItsOwnerSeemsToHaveFinishedUntilItIsListedAgain() {
        assertThat(branch.next(current(), true, seconds(1))).isEqualTo(Step.WAIT);
        branch.listedAgain();
        assertThat(branch.next(current(), true, seconds(2))).isEqualTo(Step.FINISH);
    }

    private static InnodbTransactions current(Open... open) {
        return new InnodbTransactions(List.of(open), true);
    }

    private static long seconds(long count) {
        return TimeUnit.SECONDS.toNanos(count);
    }
}
