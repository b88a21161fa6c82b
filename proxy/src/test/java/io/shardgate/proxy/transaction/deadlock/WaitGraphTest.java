package io.shardgate.proxy.transaction.deadlock;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class WaitGraphTest {
    private final WaitGraph graph = new WaitGraph();

    @Test
    void eachCycleLosesOnePartyAndBystandersNone() {
        waits("a>b", "b>c", "c>a", "bystander>a", "x>y", "y>x");

        assertThat(graph.victims(List.of("bystander", "c", "b", "a", "y", "x"), List.of()))
                .containsExactly("c", "y");
    }

    @Test
    void oneVictimIsEnoughForCyclesThatShareIt() {
        waits("a>b", "b>a", "a>c", "c>a");

        assertThat(graph.victims(List.of("a", "b", "c"), List.of())).containsExactly("a");
    }

    @Test
    void aPoolIsStuckOnlyIfAllItsHoldersAre() {
        waits("b>a");
        graph.waitsForPool("a", Set.of("b", "running"));
        assertThat(graph.victims(List.of("a", "b"), List.of("a"))).isEmpty();

        waits("running>b");
        assertThat(graph.victims(List.of("b", "a"), List.of("a"))).containsExactly("a");
    }

    @Test
    void waitsThatNeverCoexistedAreNoDeadlock() {
        waits("a>b", "b>a");
        WaitGraph later = new WaitGraph();
        later.waitsForLock("b", "a");
        graph.keepWaitsAlsoIn(later);

        assertThat(graph.victims(List.of("a", "b"), List.of("a", "b"))).isEmpty();
    }

    private void waits(String... pairs) {
        for (String pair : pairs) {
            int arrow = pair.indexOf('>');
            graph.waitsForLock(pair.substring(0, arrow), pair.substring(arrow + 1));
        }
    }
}
