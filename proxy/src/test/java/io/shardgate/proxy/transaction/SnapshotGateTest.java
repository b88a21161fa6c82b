package io.shardgate.proxy.transaction;

import static io.shardgate.proxy.transaction.Shards.A;
import static io.shardgate.proxy.transaction.Shards.B;
import static io.shardgate.proxy.transaction.Shards.C;
import static io.shardgate.proxy.transaction.Shards.D;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.proxy.support.time.ManualClock;
import io.shardgate.proxy.transaction.SnapshotGate.Pass;
import io.shardgate.proxy.transaction.recovery.InDoubtBranches;
import io.shardgate.vschema.Shard;
import java.util.List;
import org.junit.jupiter.api.Test;

class SnapshotGateTest {
    private final ManualClock clock = new ManualClock();
    private final InDoubtBranches inDoubt = Shards.noneInDoubt(clock);
    private final SnapshotGate gate = new SnapshotGate(clock, inDoubt);

    @Test
    void aReaderWaitsForACommitOnTwoOfItsShards() {
        Pass commit = commit(A, B);
        Pass reader = read(A, B, C);
        assertThat(reader.isAdmitted()).isFalse();
        commit.close();
        assertThat(reader.isAdmitted()).isTrue();
    }

    @Test
    void oneSharedShardIsNoConflict() {
        commit(A, B);
        assertThat(read(B, C).isAdmitted()).isTrue();
        assertThat(commit(C, D).isAdmitted()).isTrue();
    }

    @Test
    void readersAndCommitsTakeTurns() {
        Pass first = read(A, B);
        Pass commit = commit(A, B);
        Pass second = read(A, B);
        Pass laterCommit = commit(A, B);
        assertThat(List.of(commit, second, laterCommit)).noneMatch(Pass::isAdmitted);
        first.close();
        assertThat(List.of(commit, laterCommit)).allMatch(Pass::isAdmitted);
        Pass tooLate = commit(A, B);
        commit.close();
        laterCommit.close();
        assertThat(second.isAdmitted()).isTrue();
        assertThat(tooLate.isAdmitted()).isFalse();
    }

    @Test
    void aStuckCommitStopsNoCommitOnOtherShards() {
        commit(A, B);
        Pass reader = read(A, B, C, D);
        Pass healthy = commit(C, D);
        assertThat(healthy.isAdmitted()).isFalse();
        elapse(300);
        assertThat(healthy.isAdmitted()).isTrue();
        assertThat(reader.isAdmitted()).isFalse();
    }

    @Test
    void aCommitOverrunsAStuckReaderAndVoidsItsSnapshots() {
        Pass reader = read(A, B);
        Pass commit = commit(A, B);
        elapse(1900);
        assertThat(commit.isAdmitted()).isFalse();
        assertThat(reader.wasOverrun()).isFalse();
        elapse(200);
        assertThat(commit.isAdmitted()).isTrue();
        assertThat(reader.wasOverrun()).isTrue();
    }

    @Test
    void aReaderWaitsForRecoveryWithoutHoldingUpCommits() {
        inDoubt.abandon(B, Shards.newBranch());
        Pass reader = read(A, B);
        try (Pass commit = commit(A, B)) {
            assertThat(commit.isAdmitted()).isTrue();
        }
        elapse(1);
        assertThat(reader.isAdmitted()).isFalse();
        inDoubt.scanned(B, clock.nanos(), List.of());
        elapse(1);
        assertThat(reader.isAdmitted()).isTrue();
    }

    @Test
    void snapshotsWithoutAPassAgreeUnlessACommitReachedBothSides() {
        long before = clock.nanos();
        Pass commit = commit(A, B);
        elapse(1);
        assertThat(gate.agreeSince(List.of(A), List.of(B), clock.nanos())).isFalse();
        commit.close();
        elapse(1);
        assertThat(gate.agreeSince(List.of(A), List.of(B), before)).isFalse();
        assertThat(gate.agreeSince(List.of(A, B), List.of(C), before)).isTrue();
        assertThat(gate.agreeSince(List.of(A, C), List.of(A, C), before)).isTrue();
        assertThat(gate.agreeSince(List.of(A), List.of(B), clock.nanos())).isTrue();
    }

    private Pass commit(Shard... shards) {
        return gate.enqueue(true, List.of(shards));
    }

    private Pass read(Shard... shards) {
        return gate.enqueue(false, List.of(shards));
    }

    private void elapse(int millis) {
        clock.advance(ofMillis(millis));
        gate.admit();
    }
}
