package io.shardgate.proxy.cluster.check;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HexFormat;
import java.util.Random;
import org.junit.jupiter.api.Test;

class RepeatedDigestsTest {
    @Test
    void countsEachRepeatOnceInAPartitionTooLargeForMemory() {
        Random random = new Random(1);
        byte[] first = new byte[RepeatedDigests.BYTES];
        try (RepeatedDigests digests = new RepeatedDigests()) {
            for (int count = 0; count < 120_000; count++) {
                byte[] digest = new byte[RepeatedDigests.BYTES];
                random.nextBytes(digest);
                digest[0] = 1;
                for (int copies = count % 100 == 0 ? 3 : 1; copies > 0; copies--) {
                    digests.add(digest);
                }
            }
            digests.add(first);
            digests.add(first);

            RepeatedDigests.Repeats repeats = digests.repeats();

            assertThat(repeats.count()).isEqualTo(1201);
            assertThat(repeats.some()).hasSize(1000).startsWith(HexFormat.of().formatHex(first));
        }
    }
}
