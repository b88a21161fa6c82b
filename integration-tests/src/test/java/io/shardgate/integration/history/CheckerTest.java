package io.shardgate.integration.history;

import static io.shardgate.integration.history.Append.Outcome.ACKNOWLEDGED;
import static io.shardgate.integration.history.Append.Outcome.REFUSED;
import static io.shardgate.integration.history.Append.Outcome.UNKNOWN;
import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.history.Violation.Anomaly;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class CheckerTest {
    private static final long A = 1;
    private static final long B = 2;
    private static final int PROXY = 1;
    private static final int OTHER_PROXY = 2;

    private final List<Append> appends = new ArrayList<>();
    private final List<Read> reads = new ArrayList<>();

    @Test
    void acceptsEveryStateOfASerialHistory() {
        append(PROXY, 10, 20, ACKNOWLEDGED, A, B);
        append(PROXY, 30, 40, REFUSED, A, B);
        append(PROXY, 50, 60, ACKNOWLEDGED, B);
        for (boolean oneMoment : List.of(false, true)) {
            read(oneMoment, 5, "", "");
            read(oneMoment, 25, "1 ", "1 ");
            read(oneMoment, 65, "1 ", "1 3 ");
        }
        assertThat(anomalies("1 ", "1 3 ")).isEmpty();
    }

    @Test
    void acceptsAnUnknownOutcomeOnlyIfItIsWhole() {
        append(PROXY, 10, 20, UNKNOWN, A, B);
        read(true, 30, "", "");
        assertThat(anomalies("", "")).isEmpty();
        assertThat(anomalies("1 ", "1 ")).isEmpty();
        assertThat(anomalies("1 ", "")).containsExactly(Anomaly.TORN);
    }

    @Test
    void findsALostCommit() {
        append(PROXY, 10, 20, ACKNOWLEDGED, A, B);
        assertThat(anomalies("", "")).containsExactly(Anomaly.LOST);
    }

    @Test
    void findsARefusedCommitThatIsStored() {
        append(PROXY, 10, 20, REFUSED, A, B);
        assertThat(anomalies("1 ", "1 ")).containsExactly(Anomaly.UNEXPECTED);
    }

    @Test
    void findsItemsThatNobodyAppended() {
        append(PROXY, 10, 20, ACKNOWLEDGED, A);
        assertThat(anomalies("1 1 ", "")).containsExactly(Anomaly.UNEXPECTED);
        assertThat(anomalies("1 ", "1 ")).containsExactly(Anomaly.UNEXPECTED);
        assertThat(anomalies("1 7 ", "")).containsExactly(Anomaly.UNEXPECTED);
    }

    @Test
    void findsAReadOfACommitThatWasUndone() {
        append(PROXY, 10, 20, UNKNOWN, A, B);
        read(false, 15, "1 ", "1 ");
        assertThat(anomalies("", "")).containsExactly(Anomaly.DIRTY);
    }

    @Test
    void findsATornReadThroughAnyProxy() {
        append(OTHER_PROXY, 10, 20, UNKNOWN, A, B);
        read(false, 15, "", "1 ");
        assertThat(anomalies("1 ", "1 ")).containsExactly(Anomaly.TORN);
    }

    @Test
    void judgesOnlyTheListsThatWereRead() {
        append(PROXY, 10, 20, ACKNOWLEDGED, A, B);
        reads.add(new Read("point", false, PROXY, 25, List.of(new Read.Row(A, "1 "))));
        assertThat(anomalies("1 ", "1 ")).isEmpty();
    }

    @Test
    void findsTwoStatesOfAListInOneSnapshot() {
        append(PROXY, 10, 20, ACKNOWLEDGED, A);
        reads.add(new Read("twice", false, PROXY, 5, List.of(new Read.Row(A, ""), new Read.Row(A, "1 "))));
        assertThat(anomalies("1 ", "")).containsExactly(Anomaly.UNREPEATABLE);
    }

    @Test
    void findsACommitWithoutAnEarlierOneOfTheSameProxy() {
        append(PROXY, 10, 20, ACKNOWLEDGED, A);
        append(PROXY, 30, 40, ACKNOWLEDGED, B);
        read(false, 5, "", "2 ");
        assertThat(anomalies("1 ", "2 ")).containsExactly(Anomaly.MISORDERED);
    }

    @Test
    void acceptsEitherOrderOfCommitsThatOverlap() {
        append(PROXY, 10, 35, ACKNOWLEDGED, A);
        append(PROXY, 30, 40, ACKNOWLEDGED, B);
        read(false, 5, "", "2 ");
        read(false, 5, "1 ", "");
        assertThat(anomalies("1 ", "2 ")).isEmpty();
    }

    @Test
    void ordersOtherProxiesCommitsOnlyInAConsistentSnapshot() {
        append(OTHER_PROXY, 10, 20, ACKNOWLEDGED, A);
        append(PROXY, 30, 40, ACKNOWLEDGED, B);
        read(false, 5, "", "2 ");
        assertThat(anomalies("1 ", "2 ")).isEmpty();
        read(true, 5, "", "2 ");
        assertThat(anomalies("1 ", "2 ")).containsExactly(Anomaly.MISORDERED);
    }

    @Test
    void findsAReadThatLacksAnAcknowledgedCommit() {
        append(PROXY, 10, 20, ACKNOWLEDGED, A, B);
        read(false, 25, "", "");
        assertThat(anomalies("1 ", "1 ")).containsExactly(Anomaly.STALE);
    }

    /** Appends are numbered from 1. */
    private void append(int proxy, long sent, long answered, Append.Outcome outcome, Long... lists) {
        appends.add(new Append(appends.size() + 1, Set.of(lists), proxy, sent, answered, outcome));
    }

    private void read(boolean oneMoment, long began, String a, String b) {
        reads.add(new Read("both", oneMoment, PROXY, began, List.of(new Read.Row(A, a), new Read.Row(B, b))));
    }

    private List<Anomaly> anomalies(String storedA, String storedB) {
        return Checker.check(appends, reads, Map.of(A, storedA, B, storedB)).stream()
                .map(Violation::anomaly)
                .toList();
    }
}
