package io.shardgate.proxy.transaction;

import static io.shardgate.proxy.transaction.Shards.A;
import static io.shardgate.proxy.transaction.Shards.B;
import static io.shardgate.proxy.transaction.Shards.C;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardgate.proxy.cluster.xa.BranchId;
import io.shardgate.proxy.support.time.ManualClock;
import io.shardgate.proxy.transaction.recovery.InDoubtBranches;
import io.shardgate.proxy.transaction.snapshot.SnapshotGate;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.TableSet;
import io.shardgate.vschema.Shard;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TwoPhaseCommitTest {
    private static final List<Shard> WRITERS = List.of(A, B, C);

    private final ManualClock clock = new ManualClock();
    private final InDoubtBranches inDoubt = Shards.noneInDoubt(clock);
    private final SnapshotGate gate = new SnapshotGate(clock, inDoubt);
    private final BranchId branch = Shards.newBranch();
    private final List<String> steps = new ArrayList<>();
    private final List<String> stepsThatKeptReadersOut = new ArrayList<>();
    private final Set<Shard> disconnected = new HashSet<>();
    private final Map<Shard, CompletableFuture<?>> pending = new HashMap<>();

    @Test
    void keepsReadersOutOnlyWhileSomeShardsHaveCommitted() {
        commit("none", Set.of());
        assertThat(steps).containsExactly("decision", "prepare", "commit point", "branches");
        assertThat(stepsThatKeptReadersOut).containsExactly("commit point", "branches");
        assertThat(inDoubt()).isEmpty();
        assertThat(disconnected).isEmpty();
        assertThat(admitsReaders()).isTrue();
    }

    @ParameterizedTest
    @ValueSource(strings = {"decision", "prepare"})
    void anEarlyFailureCommitsNothing(String step) {
        assertThatThrownBy(() -> commit(step, Set.of())).hasMessageContaining("rolled back");
        assertThat(steps).endsWith(step);
        assertThat(inDoubt()).isEmpty();
        assertThat(pending).isEmpty();
    }

    @Test
    void anUnconfirmedCommitPointLeavesEveryBranchToRecovery() {
        assertThatThrownBy(() -> commit("commit point", Set.of())).hasMessageContaining("outcome of COMMIT is unknown");
        assertThat(steps).endsWith("commit point");
        assertThat(disconnected).containsExactlyInAnyOrder(A, B, C);
        assertThat(inDoubt()).containsExactly(B, C);
        assertThat(pending).isEmpty();
        assertThat(admitsReaders()).isFalse();
    }

    @Test
    void anUnconfirmedBranchIsPendingUntilRecoveryHasCommittedIt() {
        commit("none", Set.of(C));
        assertThat(disconnected).containsExactly(C);
        assertThat(inDoubt()).containsExactly(C);
        assertThat(pending).containsOnlyKeys(C);
        assertThat(pending.get(C)).isNotDone();
        clock.advance(Duration.ofMillis(1));
        inDoubt.scanned(C, clock.nanos(), List.of());
        assertThat(pending.get(C)).isDone();
    }

    private boolean admitsReaders() {
        clock.advance(Duration.ofMillis(1));
        return gate.agreeSince(WRITERS, TableSet.ALL, clock.nanos());
    }

    private List<Shard> inDoubt() {
        return WRITERS.stream()
                .filter(shard -> !inDoubt.isSettledSince(shard, clock.nanos()))
                .toList();
    }

    private void commit(String failingStep, Set<Shard> unconfirmedBranches) {
        TwoPhaseCommit.Steps recorder = new TwoPhaseCommit.Steps() {
            @Override
            public void insertDecision() {
                take("decision");
            }

            @Override
            public void prepareBranches() {
                take("prepare");
            }

            @Override
            public void commitDecision() {
                take("commit point");
            }

            @Override
            public Set<Shard> commitBranches() {
                take("branches");
                return unconfirmedBranches;
            }

            @Override
            public void disconnect(Shard shard) {
                disconnected.add(shard);
            }

            private void take(String step) {
                steps.add(step);
                if (!admitsReaders()) {
                    stepsThatKeptReadersOut.add(step);
                }
                if (step.equals(failingStep)) {
                    throw ErrorCode.TRANSACTION_ROLLED_BACK.error("No answer");
                }
            }
        };
        new TwoPhaseCommit(gate, inDoubt, pending::put)
                .run(branch.transaction(), A, Map.of(B, branch, C, branch), WRITERS, TableSet.ALL, recorder);
    }
}
