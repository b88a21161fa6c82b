package io.shardgate.integration.soak;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Tagged because it needs Linux, where every address in 127/8 is a loopback address. */
@Tag("installed")
class HistoryTest {
    @Test
    void noCommitIsTornLostOrMisorderedAmidFaults() {
        History history = new History();
        history.seconds = Integer.getInteger("history.seconds", 25);
        history.seed = Long.getLong("history.seed", 1);
        history.logs = Boolean.getBoolean("history.logs");
        Tally tally = history.run();
        System.out.print(tally.report());
        assertThat(tally.isClean()).as(tally::report).isTrue();
    }
}
