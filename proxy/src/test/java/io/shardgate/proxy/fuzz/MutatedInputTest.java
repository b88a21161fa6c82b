package io.shardgate.proxy.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import java.io.ByteArrayOutputStream;
import java.util.HexFormat;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The fuzzer's checks, on a few thousand inputs that are the same in every run. */
class MutatedInputTest {
    private static final int TRIES = 4000;
    private static final byte[] AWKWARD =
            "\0\1'\"`\\()*/!+-#;?@., 9\u0081\u0095\u00fb\u00fc\u00fd\u00fe\u00ff".getBytes(ISO_8859_1);

    @ParameterizedTest
    @EnumSource
    void wellFormedInputIsAccepted(FuzzTarget target) {
        assertThat(target.seeds)
                .allSatisfy(seed -> assertThat(target.accepts(seed))
                        .as(new String(seed, ISO_8859_1))
                        .isTrue());
    }

    @ParameterizedTest
    @EnumSource
    void damagedInputIsReadOrRefused(FuzzTarget target) {
        Random random = new Random(1);
        for (int tried = 0; tried < TRIES; tried++) {
            byte[] input = anySeed(target, random);
            for (int changes = random.nextInt(1, 4); changes > 0; changes--) {
                input = mutate(input, anySeed(target, random), random);
            }
            byte[] damaged = input;
            assertThatCode(() -> target.accepts(damaged))
                    .as(() -> HexFormat.of().formatHex(damaged))
                    .doesNotThrowAnyException();
        }
    }

    private static byte[] anySeed(FuzzTarget target, Random random) {
        return target.seeds.get(random.nextInt(target.seeds.size()));
    }

    /** Replaces a stretch, which may be empty or reach the end, with nothing, a byte, or a piece of another input. */
    private static byte[] mutate(byte[] input, byte[] donor, Random random) {
        int from = random.nextInt(input.length + 1);
        int to = random.nextInt(8) == 0 ? input.length : Math.min(input.length, from + random.nextInt(3));
        ByteArrayOutputStream changed = new ByteArrayOutputStream();
        changed.write(input, 0, from);
        switch (random.nextInt(4)) {
            case 0 -> changed.write(random.nextInt());
            case 1 -> changed.write(AWKWARD[random.nextInt(AWKWARD.length)]);
            case 2 -> {
                int start = random.nextInt(donor.length);
                changed.write(donor, start, Math.min(donor.length - start, random.nextInt(24)));
            }
            default -> {}
        }
        changed.write(input, to, input.length - to);
        return changed.toByteArray();
    }
}
