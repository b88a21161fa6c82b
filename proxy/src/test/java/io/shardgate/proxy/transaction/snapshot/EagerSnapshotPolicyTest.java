package io.shardgate.proxy.transaction.snapshot;

import static io.shardgate.proxy.transaction.Shards.A;
import static io.shardgate.proxy.transaction.snapshot.EagerSnapshotPolicy.Outcome.PLAIN;
import static io.shardgate.proxy.transaction.snapshot.EagerSnapshotPolicy.Outcome.REFRESHED;
import static io.shardgate.proxy.transaction.snapshot.EagerSnapshotPolicy.Outcome.REFUSED;
import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.proxy.support.time.ManualClock;
import io.shardgate.proxy.transaction.Shards;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.range.KeyRange;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class EagerSnapshotPolicyTest {
    private static final int SHAPE = 7;
    private static final List<Shard> MANY = IntStream.range(0, 64)
            .mapToObj(number -> new Shard("bank", "shard" + number, KeyRange.ALL))
            .toList();
    private static final List<Shard> FEW = MANY.subList(0, 4);
    private static final List<Shard> TWO = MANY.subList(0, 2);

    private final ManualClock clock = new ManualClock();
    private final EagerSnapshotPolicy policy =
            new EagerSnapshotPolicy(clock, new SnapshotGate(clock, Shards.noneInDoubt(clock)));

    @Test
    void aRefusalTeachesOnlyAboutItsOwnShapeAndOnlyForAWhile() {
        policy.ended(SHAPE, TWO, REFUSED);
        assertThat(policy.aheadOfNeed(SHAPE, MANY)).isEqualTo(MANY);
        assertThat(policy.aheadOfNeed(SHAPE + 1, MANY)).isEmpty();
        clock.advance(Duration.ofMinutes(6));
        assertThat(policy.aheadOfNeed(SHAPE, MANY)).isEmpty();
    }

    @Test
    void aRefreshIsWorthFewUnusedSnapshots() {
        policy.ended(SHAPE, TWO, REFRESHED);
        assertThat(policy.aheadOfNeed(SHAPE, FEW)).isEqualTo(FEW);
        assertThat(policy.aheadOfNeed(SHAPE, MANY)).isEmpty();
    }

    @Test
    void singleShardTransactionsAreNotTiedToManyShardsUnlessRetriesKeepFailing() {
        policy.ended(SHAPE, TWO, REFUSED);
        IntStream.range(0, 20).forEach(turn -> policy.ended(SHAPE, MANY.subList(0, 1), PLAIN));
        assertThat(policy.aheadOfNeed(SHAPE, MANY)).isEmpty();
        policy.ended(SHAPE, TWO, REFUSED);
        assertThat(policy.aheadOfNeed(SHAPE, MANY)).isEqualTo(MANY);
    }

    @Test
    void sparesStayWithinTheirBudget() {
        assertThat(List.of(policy.tryTakeSpare(A, 2), policy.tryTakeSpare(A, 2), policy.tryTakeSpare(A, 2)))
                .containsExactly(true, true, false);
        policy.returnSpare(A);
        assertThat(policy.tryTakeSpare(A, 2)).isTrue();
    }
}
