package io.shardgate.routing.error;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class SqlErrorTest {
    @Test
    void errorsWithOneNumberStayApart() {
        SqlError moved = ErrorCode.SNAPSHOT_MOVED.error("shop/-80").withMessage("reworded");

        assertThat(moved.code()).isEqualTo(ErrorCode.DEADLOCK.number());
        assertThat(moved.is(ErrorCode.SNAPSHOT_MOVED)).isTrue();
        assertThat(moved.is(ErrorCode.DEADLOCK)).isFalse();
        assertThat(ErrorCode.SHARD_UNAVAILABLE.error("shop/-80", "down").kind()).isEqualTo(ErrorCode.Kind.UNAVAILABLE);
        assertThat(ErrorCode.NOT_A_SEQUENCE.error("city").kind()).isEqualTo(ErrorCode.Kind.INPUT);
    }

    @Test
    void aShardsErrorIsNotTakenForAnotherWithItsNumber() {
        SqlError deadlock = new SqlError(1213, "40001", "Deadlock found");

        assertThat(deadlock.is(ErrorCode.DEADLOCK)).isTrue();
        assertThat(deadlock.is(ErrorCode.SNAPSHOT_MOVED)).isFalse();
        assertThat(deadlock.kind()).isEqualTo(ErrorCode.Kind.RETRYABLE);
        assertThat(new SqlError(1105, "HY000", "Unknown error").kind()).isEqualTo(ErrorCode.Kind.INPUT);
    }
}
