package io.shardgate.proxy.transaction.snapshot;

import static io.shardgate.proxy.transaction.Shards.A;
import static io.shardgate.proxy.transaction.Shards.B;
import static io.shardgate.proxy.transaction.Shards.C;
import static io.shardgate.proxy.transaction.Shards.D;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.proxy.support.time.ManualClock;
import io.shardgate.proxy.transaction.Shards;
import io.shardgate.proxy.transaction.recovery.InDoubtBranches;
import io.shardgate.proxy.transaction.snapshot.SnapshotGate.Pass;
import io.shardgate.routing.plan.TableSet;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.TableName;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class SnapshotGateTest {
    private static final TableSet ACCOUNTS = TableSet.of(new TableName("bank", "account"));
    private static final TableSet EVENTS = TableSet.of(new TableName("bank", "event"));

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
    void aCommitToOtherTablesIsNoConflict() {
        gate.enqueue(true, List.of(A, B), EVENTS, Duration.ZERO);
        assertThat(read(A, B).isAdmitted()).isTrue();
        assertThat(gate.enqueue(false, List.of(A, B), TableSet.ALL, Duration.ZERO)
                        .isAdmitted())
                .isFalse();
    }

    @Test
    void aCommitOnOneShardWaitsOnlyForReadersOfItsShardAndTables() {
        try (Pass reader = read(A, B)) {
            assertThat(gate.tryEnterToCommit(A, ACCOUNTS)).isNull();
            assertThat(gate.tryEnterToCommit(A, TableSet.ALL)).isNull();
            assertThat(gate.tryEnterToCommit(A, EVENTS)).isNotNull();
            assertThat(gate.tryEnterToCommit(C, ACCOUNTS)).isNotNull();
        }
        assertThat(gate.tryEnterToCommit(A, ACCOUNTS)).isNotNull();
    }

    @Test
    void aCommitOnOneShardOverrunsAStuckReader() {
        Pass reader = read(A, B);
        elapse(2100);
        gate.enterToCommit(A, ACCOUNTS).close();
        assertThat(reader.wasOverrun()).isTrue();
    }

    @Test
    void anotherProxysReaderDelaysCommitsEverywhere() {
        try (Pass reader = gate.delayCommits(TableSet.ALL, Duration.ofSeconds(1))) {
            assertThat(gate.tryEnterToCommit(D, EVENTS)).isNull();
        }
        assertThat(gate.tryEnterToCommit(D, EVENTS)).isNotNull();
    }

    @Test
    void snapshotsWithoutAPassAgreeUnlessTheirTablesChangedOnTwoShards() {
        long before = clock.nanos();
        List<Shard> all = List.of(A, B, C, D);
        gate.enterToCommit(A, ACCOUNTS).close();
        gate.enterToCommit(B, EVENTS).close();
        assertThat(gate.agreeSince(all, ACCOUNTS, before)).isTrue();
        assertThat(gate.agreeSince(all, TableSet.ALL, before)).isFalse();

        SnapshotGate.Commit running = gate.enterToCommit(C, TableSet.ALL);
        assertThat(gate.agreeSince(all, ACCOUNTS, before)).isFalse();
        assertThat(gate.agreeSince(List.of(A, B, D), ACCOUNTS, before)).isTrue();
        running.close();
        elapse(1);
        assertThat(gate.agreeSince(all, ACCOUNTS, before)).isFalse();
        assertThat(gate.agreeSince(all, TableSet.ALL, clock.nanos())).isTrue();
    }

    private Pass commit(Shard... shards) {
        return gate.enqueue(true, List.of(shards), ACCOUNTS, Duration.ZERO);
    }

    private Pass read(Shard... shards) {
        return gate.enqueue(false, List.of(shards), ACCOUNTS, Duration.ofSeconds(2));
    }

    private void elapse(int millis) {
        clock.advance(ofMillis(millis));
        gate.admit();
    }
}
